// The part of Simulator that checks a request for a gradient and chooses its rule.
#include <cmath>
#include <string>
#include <utility>

#include "circuits/noise/apply.h"
#include "gates/spelling.h"
#include "simulator/gradient/job.h"
#include "simulator/method.h"
#include "simulator/ranks/job.h"
#include "simulator/readout.h"
#include "simulator/seed.h"
#include "simulator/variational/chunks.h"

namespace qstride {
namespace gradient {
namespace {

// A gradient takes about as long as so many runs of its circuit on both states.
constexpr std::size_t kRunsOfBothStates = 2;

void check_cotangents(std::span<const double> cotangent, const Gradient& result) {
  if (cotangent.size() != result.rows * result.observables) {
    throw InputError("the cotangent has " + count_of(cotangent.size(), "value") +
                     ", but takes one for each of " + count_of(result.rows, "row") + " and " +
                     count_of(result.observables, "observable"));
  }
  for (std::size_t row = 0; row < result.rows; ++row) {
    check_cotangent(row, cotangent.subspan(row * result.observables, result.observables));
  }
}

void make_room(Gradient& result) {
  require_host_memory(
      "the derivatives",
      static_cast<double>(result.rows) * 2 * sizeof(double) *
          static_cast<double>(result.observables + result.outputs * result.parameters.size()));
  result.value_errors = result.values = std::vector<double>(result.rows * result.observables);
  result.derivatives.resize(result.first_derivative(result.rows, 0));
  result.derivative_errors.resize(result.derivatives.size());
}

// A noise model that leaves the state alone does not stand in the way.
bool has_one_pure_state(const Ansatz& ansatz, const RunOptions& run, Gradient& result) {
  if (!ansatz.planner().outline().is_static()) return false;
  if (!run.noise) return true;
  NoisyCircuit noisy = apply_noise(*run.noise, ansatz.circuit(),
                                   run.initial ? KeepNoise::kAll : KeepNoise::kOfState);
  result.warnings = std::move(noisy.warnings);
  return Outline(noisy.circuit).is_static();
}

Engines engines_for(Options options, const Job& job, const Gradient& result) {
  const Ansatz& ansatz = job.ansatz;
  const int wires = job.wires().count();
  const std::size_t gates = ansatz.circuit().num_gates() * kRunsOfBothStates * result.outputs;
  const Engine both = variational::engine_for(options, wires + 1, gates, result.rows);
  if (both.device() == Device::kGpu) return {both, both, /*many_rows=*/true};
  // A CPU cuts its tiles to the state, and so need not carry the second one forwards.
  options.device = Device::kCpu;
  if (both.world() == nullptr) options.ranks = Ranks::kIndependent;
  return {both, Engine(options, wires, gates), /*many_rows=*/false};
}

}  // namespace

void check_cotangent(std::size_t row, std::span<const double> weights) {
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (std::isfinite(weights[i])) continue;
    throw InputError("the cotangent of row " + std::to_string(row) + " and observable " +
                     std::to_string(i) + " is " + to_string(Value(weights[i])) +
                     ", but must be finite");
  }
}

Gradient differentiate(const Simulator& simulator, const Ansatz& ansatz, const ParameterRows& rows,
                       const RunOptions& run, const GradientOptions& wanted,
                       const std::optional<Engines>& engines, const GpuRows* resident) {
  const Circuit& circuit = ansatz.circuit();
  check_shots(run.shots);
  for (const Observable& each : run.observables) each.check_width(circuit.num_qubits());
  if (resident == nullptr) rows.check(simulator.options().threads);

  Gradient result;
  result.seed = settle_seed(run.seed);
  result.rows = rows.size();
  result.observables = run.observables.size();
  const double* cotangent = resident != nullptr ? resident->cotangent : nullptr;
  if (wanted.cotangent) cotangent = wanted.cotangent->data();
  result.outputs = wanted.cotangent || cotangent != nullptr ? 1 : result.observables;
  result.parameters = wanted.parameters ? *wanted.parameters : ansatz.parameters();
  if (wanted.cotangent) check_cotangents(*wanted.cotangent, result);
  const ChainRule chain(ansatz, result.parameters);
  if (resident == nullptr) make_room(result);
  const Job job{ansatz,
                rows,
                run,
                chain,
                resident != nullptr,
                cotangent,
                resident != nullptr ? resident->values : result.values.data(),
                resident != nullptr ? resident->derivatives : result.derivatives.data()};
  const Method method = method_from(run.initial.get(), circuit, run.method);
  if ((method != Method::kAuto && method != Method::kStatevector) ||
      !has_one_pure_state(ansatz, run, result)) {
    run_shifts(job, simulator, result);
    return result;
  }
  const Options options = options_from(run.initial.get(), simulator.options());
  run_adjoint(job, engines ? *engines : engines_for(options, job, result), options.threads, result);
  return result;
}

}  // namespace gradient

Gradient Simulator::gradient(const Ansatz& ansatz, const ParameterRows& rows, const RunOptions& run,
                             const GradientOptions& wanted) const {
  return as_job(options_, "gradient", std::tie(rows, run, wanted),
                [&] { return gradient::differentiate(*this, ansatz, rows, run, wanted); });
}

}  // namespace qstride
