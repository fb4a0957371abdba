#include "simulator/branch/brancher.h"

#include <algorithm>
#include <memory>
#include <numeric>
#include <variant>

#include "kernels/random.h"
#include "simulator/branch/collapse.h"
#include "simulator/branch/walker.h"
#include "simulator/circuit_gates.h"
#include "simulator/readout.h"
#include "simulator/seed.h"
#include "simulator/stopwatch.h"

namespace qstride::branch {
namespace {

// For Device::kAuto: the gates of all branches, if each op with an outcome doubles them. A small
// state is better off on the CPU however many it has, since each split waits for the device.
std::size_t expected_gates(const Circuit& circuit, const Outline& outline, int wires,
                           std::uint64_t shots) {
  constexpr int kFewestWiresWorthAGpu = 17;
  std::size_t branches = 1;
  std::size_t gates = 0;
  for (std::size_t index = 0; index < circuit.ops().size(); ++index) {
    const Op& op = circuit.ops()[index];
    if (outline.is_final(index, 0)) continue;
    gates += branches;
    if (has_outcome(op) && wires >= kFewestWiresWorthAGpu) branches = std::min(2 * branches, shots);
  }
  return gates;
}

class Brancher {
 public:
  Brancher(const Circuit& circuit, const Outline& outline, const Wires& wires, const Engine& engine,
           const RunOptions& run, std::uint64_t seed, std::size_t most_states)
      : circuit_(circuit),
        outline_(outline),
        wires_(wires),
        shots_(run.shots),
        measured_(sampled_qubits(outline, circuit.num_qubits())),
        words_((measured_.size() + kWordBits - 1) / kWordBits),
        poll_([this, &run](double) {
          if (run.progress)
            run.progress(static_cast<double>(finished_) / static_cast<double>(shots_));
        }),
        walker_(circuit, wires, poll_),
        backlog_(engine, circuit, run.shots, most_states),
        collapser_(backlog_, wires, seed, poll_) {}

  Samples run() {
    require_host_memory("the shots",
                        static_cast<double>(shots_ * (words_ + 2) * sizeof(std::uint64_t)));
    records_.reset(new std::uint64_t[shots_ * words_]());
    while (!backlog_.empty()) {
      Batch batch = backlog_.take();
      while (advance(batch)) poll_(0);
      finish(batch);
      backlog_.recycle(std::move(batch));
    }
    std::vector<int> sources(measured_.size());
    std::iota(sources.begin(), sources.end(), 0);
    return {records_, shots_, words_, std::move(sources)};
  }

  std::size_t passes() const { return passes_ + collapser_.passes(); }

 private:
  // Runs the gates up to the next op that may split the batch, and then that op.
  bool advance(Batch& batch) {
    Place& place = batch.place;
    if (place.entry == 0) {
      passes_ +=
          batch.state->run([&](Action& action) { return walker_.next_gate(batch, action); }, poll_);
    }
    if (place.op == circuit_.ops().size()) return false;
    const Op& op = circuit_.ops()[place.op];
    if (const auto* channel = std::get_if<ChannelOp>(&op)) {
      collapser_.apply(batch, *channel);
    } else if (const auto* error = std::get_if<ReadoutErrorOp>(&op)) {
      if (outline_.is_final(place.op, 0)) {
        ++place.op;
      } else {
        collapser_.misread(batch, *error);
      }
    } else if (const std::vector<int>* qubits = collapsed_qubits(op)) {
      const auto* measure = std::get_if<MeasureOp>(&op);
      if (place.entry == qubits->size()) {
        place.entry = 0;
        ++place.op;
      } else if (outline_.is_final(place.op, place.entry)) {
        ++place.entry;
      } else {
        collapser_.measure(batch, (*qubits)[place.entry], measure);
      }
    } else {
      backlog_.split(batch, walker_.part_ways(batch), [](Batch&, std::span<const Child>) {});
    }
    return true;
  }

  // Draws the final measurements, and writes each shot's record.
  void finish(const Batch& batch) {
    const Statevector& state = *batch.state;
    state.backend->wait(poll_);
    const Readout readout(*state.backend, state.map, wires_);
    const bool any_final = std::ranges::any_of(measured_, [](int qubit) { return qubit >= 0; });
    for (std::size_t row = 0; row < batch.rows.size(); ++row) {
      const auto& [classical, shots] = batch.rows[row];
      const std::uint64_t seed = kernels::scramble(collapser_.seed_at(batch.place)) + shots[0];
      const Samples finals =
          readout.sample(measured_, any_final ? shots.size() : 0, seed, poll_, row);
      for (std::size_t i = 0; i < shots.size(); ++i) {
        std::uint64_t* record = records_.get() + shots[i] * words_;
        if (outline_.writes_clbits()) std::ranges::copy(classical.clbit_words(), record);
        for (std::size_t clbit = 0; clbit < measured_.size(); ++clbit) {
          if (measured_[clbit] < 0) continue;
          std::uint64_t& word = record[clbit / kWordBits];
          const std::size_t shift = clbit % kWordBits;
          word = (word & ~(std::uint64_t{1} << shift)) | std::uint64_t{finals.bit(i, clbit)}
                                                             << shift;
        }
      }
      finished_ += shots.size();
    }
  }

  const Circuit& circuit_;
  const Outline& outline_;
  const Wires& wires_;
  const std::size_t shots_;
  const std::vector<int> measured_;
  const std::size_t words_;  // Of a record.
  std::size_t finished_ = 0;
  std::size_t passes_ = 0;
  const kernels::Poll poll_;
  const Walker walker_;
  Backlog backlog_;
  Collapser collapser_;
  std::shared_ptr<std::uint64_t[]> records_;
};

}  // namespace

Result run_branches(const Circuit& circuit, const Outline& outline, const Options& options,
                    const RunOptions& run, std::size_t most_states) {
  const Stopwatch total;
  Wires wires(circuit.num_qubits());
  wires.add(circuit);
  const Engine engine(options, wires.count(),
                      expected_gates(circuit, outline, wires.count(), run.shots));
  Result result;
  result.num_qubits = circuit.num_qubits();
  result.device = engine.device();
  result.precision = engine.precision();
  result.seed = settle_seed(run.seed);
  Brancher brancher(circuit, outline, wires, engine, run, result.seed, most_states);
  result.timing_ms.allocate = total.milliseconds();
  result.samples = brancher.run();
  result.passes = brancher.passes();
  result.timing_ms.simulate = total.milliseconds() - result.timing_ms.allocate;
  return result;
}

}  // namespace qstride::branch
