#include "simulator/branch/brancher.h"

#include <algorithm>
#include <utility>
#include <variant>

#include "simulator/circuit_gates.h"

namespace qstride::branch {

Job::Job(const Route& way, const RunOptions& options, std::uint64_t seed)
    : route(way),
      run(options),
      dice(seed),
      measured(sampled_qubits(route.outline(), route.circuit().num_qubits())),
      words((measured.size() + kWordBits - 1) / kWordBits),
      observables(run.observables) {
  if (!observables.empty()) observables.emplace_back("");
  require_host_memory("the shots", static_cast<double>(run.shots * words * sizeof(std::uint64_t)));
  records = std::make_unique_for_overwrite<std::uint64_t[]>(run.shots * words);
}

Brancher::Brancher(Job& job, const Engine& engine, std::size_t rows, std::size_t states,
                   kernels::Poll poll)
    : job_(job),
      poll_(std::move(poll)),
      backlog_(engine, job.route.circuit(), rows, states, job.run.initial.get()),
      collapser_(backlog_, job.route.wires(), job.dice, poll_),
      jumper_(job.route, backlog_, job.dice, poll_),
      walker_(job.route, jumper_, poll_) {}

std::vector<Average> Brancher::run(std::span<const Shot> parcel) {
  std::vector<Average> averages(job_.run.observables.size());
  backlog_.begin(parcel);
  while (!backlog_.empty()) {
    Batch batch = backlog_.take();
    while (advance(batch)) poll_(0);
    batch.state->backend->wait(poll_);
    const Readout readout(*batch.state->backend, batch.state->map, job_.route.wires());
    record(batch, readout);
    if (!averages.empty()) observe(batch, readout, averages);
    backlog_.recycle(std::move(batch));
  }
  return averages;
}

// Runs the gates up to the next op that needs the state or may split the batch, and then that op.
bool Brancher::advance(Batch& batch) {
  const Route& route = job_.route;
  Place& place = batch.place;
  if (place.entry == 0) {
    Statevector& state = *batch.state;
    Variants variants(batch.rows_in_state());
    passes_ +=
        state.run([&](Action& action) { return walker_.next_gate(batch, variants, action); }, poll_,
                  [&](schedule::Scheduler& planned) { variants.prepare(state, planned); });
  }
  if (place.op == route.size()) return false;
  const Op& op = route.op(place.op);
  if (const auto* channel = std::get_if<ChannelOp>(&op)) {
    jumper_.catch_up(batch, *channel);
  } else if (const auto* error = std::get_if<ReadoutErrorOp>(&op)) {
    collapser_.misread(batch, *error);
  } else if (const std::vector<int>* qubits = collapsed_qubits(op)) {
    if (place.entry == qubits->size()) {
      place.entry = 0;
      ++place.op;
    } else if (route.outline().is_final(route.index(place.op), place.entry)) {
      ++place.entry;
    } else {
      collapser_.measure(batch, (*qubits)[place.entry], std::get_if<MeasureOp>(&op));
    }
  } else {
    backlog_.split(batch, walker_.part_ways(batch), [](Batch&, std::span<const Child>) {});
  }
  return true;
}

// Draws the final measurements, and writes each shot's record.
void Brancher::record(const Batch& batch, const Readout& readout) const {
  const std::vector<int>& measured = job_.measured;
  std::vector<std::size_t> ends;
  std::size_t count = 0;
  for (const Branch& row : batch.rows) ends.push_back(count += row.shots.size());
  const bool any_final = std::ranges::any_of(measured, [](int qubit) { return qubit >= 0; });
  const std::uint64_t seed =
      kernels::scramble(job_.dice.seed_of(batch.place.draws)) + batch.rows[0].shots[0].number;
  const Samples finals = any_final ? readout.sample_rows(measured, ends, seed) : Samples();
  std::size_t drawn = 0;
  for (const auto& [classical, shots] : batch.rows) {
    for (const Shot& shot : shots) {
      std::uint64_t* record = job_.records.get() + shot.number * job_.words;
      std::fill_n(record, job_.words, 0);
      if (job_.route.outline().writes_clbits()) std::ranges::copy(classical.clbit_words(), record);
      for (std::size_t clbit = 0; clbit < measured.size(); ++clbit) {
        if (measured[clbit] < 0) continue;
        std::uint64_t& word = record[clbit / kWordBits];
        const std::size_t shift = clbit % kWordBits;
        word = (word & ~(std::uint64_t{1} << shift)) | std::uint64_t{finals.bit(drawn, clbit)}
                                                           << shift;
      }
      ++drawn;
    }
  }
  job_.finished += count;
}

void Brancher::observe(const Batch& batch, const Readout& readout,
                       std::span<Average> averages) const {
  const std::vector<double> values =
      readout.expectations(job_.observables, batch.rows.size(), poll_);
  for (std::size_t row = 0; row < batch.rows.size(); ++row) {
    const auto own = std::span(values).subspan(row * job_.observables.size());
    const auto shots = static_cast<double>(batch.rows[row].shots.size());
    for (std::size_t i = 0; i < averages.size(); ++i) {
      averages[i].add({shots, own[i] / own[averages.size()], 0});
    }
  }
}

}  // namespace qstride::branch
