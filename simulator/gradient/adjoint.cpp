// The adjoint rule. Both states lie in one row of a back end, told apart by one more wire, so that
// each step of the way back undoes its gates on both.
#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "simulator/gradient/backward_plan.h"
#include "simulator/gradient/costate.h"
#include "simulator/gradient/job.h"
#include "simulator/readout.h"
#include "simulator/state/start.h"
#include "simulator/variational/chunks.h"
#include "simulator/variational/symbolic_gates.h"

namespace qstride::gradient {
namespace {

using variational::ChunkWorker;

// What the plans for both ways take, while they are made.
constexpr double kPlanBytesPerGate = 4096;

// A chunk's sums take a few megabytes.
constexpr std::size_t kMostSumsInChunk = 1 << 20;

// The same state, with more wires that are 0 and all addresses taken as live.
schedule::QubitMap widened(const schedule::QubitMap& narrow, int wires) {
  schedule::QubitMap map(wires);
  std::ranges::copy(narrow.directions, map.directions.begin());
  std::ranges::copy(narrow.parities, map.parities.begin());
  map.live_bits = wires;
  return map;
}

class Adjoint {
 public:
  Adjoint(const Job& job, const Engines& engines, Gradient& result)
      : job_(job),
        planner_(job.ansatz.planner()),
        engine_(engines.both),
        many_rows_(engines.many_rows),
        result_(result),
        wires_(job.wires()),
        side_(wires_.count()),
        forward_(forward_plan(engines.forward.limits())),
        map_(widened(forward_->map, engine_.address_bits())),
        live_bits_(std::max(side_, engine_.limits().tile_bits)),
        backward_(backward_plan()) {
    const std::span<const Observable> observables = job.run.observables;
    for (std::size_t output = 0; output < result.outputs; ++output) {
      costates_.emplace_back(
          job.cotangent != nullptr ? observables : observables.subspan(output, 1), wires_, side_,
          map_, live_bits_, engine_.limits());
    }
  }

  void run(int threads) {
    double reported = 0;
    // Chunks tell only of the way forwards, which is the smaller part.
    const auto progress = [&](double share) {
      if (job_.rows.size() > 1) reported = share;
      if (job_.run.progress) job_.run.progress(reported);
    };
    // An initial state must be written before the first pass.
    std::optional<variational::Plan> nothing;
    if (job_.run.initial)
      nothing.emplace([](Action&) { return false; }, engine_.limits(), map_, nullptr);
    const variational::RowSource source{planner_.angles(),
                                        job_.rows,
                                        job_.resident,
                                        job_.cotangent,
                                        job_.cotangent != nullptr ? result_.observables : 0,
                                        std::bind_front(&Adjoint::refuse, this)};
    const Share share(engine_.peers());
    variational::run_chunks({engine_, nothing ? *nothing : *forward_, source, chunk(), threads,
                             /*settles=*/false, share},
                            std::bind_front(&Adjoint::differentiate, this), progress);
    share.merge(result_.values);
    share.merge(result_.derivatives);
  }

 private:
  variational::SymbolicGates gates() const {
    return {job_.ansatz.circuit(), wires_, planner_.angles()};
  }

  std::shared_ptr<const variational::Plan> forward_plan(const kernels::PassLimits& limits) const {
    const int bits = std::max(side_, limits.tile_bits);
    if (!job_.run.initial) return planner_.plan(limits, bits, job_.run.progress);
    return std::make_shared<const variational::Plan>(
        gates(), limits, initial_map(*job_.run.initial, bits, /*as_matrix=*/false),
        job_.run.progress);
  }

  std::shared_ptr<const BackwardPlan> backward_plan() const {
    const std::vector<bool>& varying = job_.chain.varying();
    auto plan = forward_->backward.load();
    if (plan && plan->limits == engine_.limits() && plan->varying == varying) return plan;
    const kernels::Poll& poll = job_.run.progress;
    const bool shrinks = !job_.run.initial && map_.size() > engine_.limits().tile_bits;
    plan =
        std::make_shared<const BackwardPlan>(reverse(gates(), varying, map_, side_, shrinks, poll),
                                             engine_.limits(), map_.size(), varying, poll);
    forward_->backward.store(plan);
    return plan;
  }

  std::size_t chunk() const {
    if (!many_rows_) return 1;
    std::size_t rows = kMostSumsInChunk / (backward_->readings.sums + 1);
    for (const Costate& costate : costates_) {
      if (job_.cotangent == nullptr) break;
      rows = std::min(rows, variational::rows_per_chunk(engine_, costate.passes()));
    }
    return std::min({std::max<std::size_t>(rows, 1),
                     variational::rows_per_chunk(engine_, forward_->passes),
                     variational::rows_per_chunk(engine_, backward_->passes)});
  }

  void refuse(kernels::Fault fault, std::span<const double> parameters,
              std::span<const double> cotangent) const {
    if (fault.kind() == kernels::Fault::Kind::kSlope)
      job_.chain.refuse(fault, job_.rows, parameters);
    check_cotangent(fault.row(), cotangent);
    throw InputError("the weights of the observables add up to more than a double holds");
  }

  // The way back uses the state up, so each further output needs a run forwards of its own.
  void differentiate(ChunkWorker& worker, const kernels::Poll& poll) const {
    Statevector& state = worker.state;
    variational::Tables& tables = worker.tables;
    const std::size_t observables = result_.observables;
    const std::size_t parameters = result_.parameters.size();
    const std::size_t width = result_.outputs * parameters;
    double* const values =
        job_.values != nullptr ? tables.output(job_.values, observables) : nullptr;
    double* const derivatives = tables.output(job_.derivatives, width);
    const kernels::Sums sums{tables.work(backward_->reader.width()), tables.range().count};
    double* const by_symbol = tables.work(job_.chain.varying().size());
    const kernels::Symbols symbols = tables.symbols();
    for (std::size_t output = 0; output < result_.outputs; ++output) {
      if (output > 0 || job_.run.initial) run_forwards(worker, poll);
      if (job_.cotangent != nullptr && values != nullptr) {
        Readout(*state.backend, state.map, wires_)
            .expectations(job_.run.observables, sums.rows, tables.calculator(), values, poll);
      }
      if (state.map.live_bits < live_bits_) state.backend->clear(state.map.live_bits, live_bits_);
      const Costate& costate = costates_[output];
      const double* const scales =
          job_.cotangent != nullptr
              ? costate.write(worker, tables.weights(), poll)
              : costate.write_alone(worker, values + output, observables, poll);
      run_backwards(worker, sums, poll);
      backward_->reader.read(tables, symbols, sums, by_symbol);
      tables.run(
          job_.chain.program(symbols, by_symbol, scales, derivatives + output * parameters, width));
    }
  }

  void run_forwards(ChunkWorker& worker, const kernels::Poll& poll) const {
    Statevector& state = worker.state;
    if (job_.run.initial) {
      state.backend->wait(poll);
      state.map = forward_->map;
      start_from(*job_.run.initial, state, /*as_matrix=*/false, poll);
      for (std::size_t row = 1; row < worker.tables.range().count; ++row) {
        state.backend->copy_row(row, state.row(0), state.map.size());
      }
    }
    worker.binder.run(*forward_, worker.tables.for_passes(), state, poll);
  }

  void run_backwards(ChunkWorker& worker, kernels::Sums sums, const kernels::Poll& poll) const {
    std::size_t first = 0;
    for (std::size_t k = 0; k < backward_->passes.size(); ++k) {
      poll(0);
      const variational::PlannedPass& planned = backward_->passes[k];
      const std::vector<kernels::Probe>& probes = backward_->probes[k].probes;
      worker.state.backend->run_probed(planned.pass,
                                       worker.binder.bind(planned, worker.tables.for_passes()),
                                       probes, sums.block(first, probes.size()), poll);
      first += probes.size();
    }
  }

  const Job& job_;
  const variational::Planner& planner_;
  const Engine& engine_;
  bool many_rows_;
  Gradient& result_;
  Wires wires_;
  int side_;
  std::shared_ptr<const variational::Plan> forward_;
  schedule::QubitMap map_;  // Of both states, after the way forwards.
  // Where psi is written out before lambda. A direction along which psi is zero may still have a
  // derivative that is not.
  int live_bits_;
  std::shared_ptr<const BackwardPlan> backward_;
  std::vector<Costate> costates_;  // For each output.
};

}  // namespace

void run_adjoint(const Job& job, const Engines& engines, int threads, Gradient& result) {
  result.rule = Gradient::Rule::kAdjoint;
  result.device = engines.both.device();
  result.method = Method::kStatevector;
  require_host_memory("the plan of a gradient",
                      kPlanBytesPerGate * static_cast<double>(job.ansatz.circuit().num_gates()));
  if (result.rows > 0 && result.observables > 0) Adjoint(job, engines, result).run(threads);
}

}  // namespace qstride::gradient
