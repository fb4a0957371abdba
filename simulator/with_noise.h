// Does a job that has a noise model as one that has the model's errors inline.
#pragma once

#include <utility>

#include "circuits/noise/apply.h"
#include "simulator/options.h"
#include "simulator/stopwatch.h"

namespace qstride {

// `job` takes the circuit and the options, and returns a Result or a PlanSummary.
template <class Job>
auto with_noise(const Circuit& circuit, RunOptions run, const Job& job) {
  const Stopwatch watch;
  const bool counts_only =
      run.observables.empty() && run.amplitudes.empty() && run.save_state.empty();
  const KeepNoise keep = run.initial   ? KeepNoise::kAll
                         : counts_only ? KeepNoise::kOfCounts
                                       : KeepNoise::kOfState;
  NoisyCircuit noisy = apply_noise(*std::exchange(run.noise, nullptr), circuit, keep);
  const double rewriting = watch.milliseconds();
  auto result = job(noisy.circuit, run);
  if constexpr (requires { result.timing_ms; }) {
    result.timing_ms.simulate += rewriting;
  } else {
    result.planning_ms += rewriting;
  }
  result.warnings = std::move(noisy.warnings);
  return result;
}

}  // namespace qstride
