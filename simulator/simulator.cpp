#include "simulator/simulator.h"

#include <functional>

#include "simulator/branch/trajectories.h"
#include "simulator/circuit_gates.h"
#include "simulator/density/density.h"
#include "simulator/engine.h"
#include "simulator/method.h"
#include "simulator/misread.h"
#include "simulator/npy_file.h"
#include "simulator/ranks/job.h"
#include "simulator/ranks/process.h"
#include "simulator/readout.h"
#include "simulator/state/start.h"
#include "simulator/stopwatch.h"
#include "simulator/with_noise.h"
#include "simulator/with_variances.h"

namespace qstride {

Simulator::Simulator(const Options& options) : options_(with_world(options)) {
  check_options(options);
}

Result Simulator::run(const Circuit& circuit, const RunOptions& run) const {
  return as_job(options_, "run", std::tie(circuit, run), [&] {
    if (run.noise) return with_noise(circuit, run, std::bind_front(&Simulator::run, this));
    if (const Options settled = options_from(run.initial.get(), options_);
        settled.device != options_.device) {
      return Simulator(settled).run(circuit, run);
    }
    if (run.variances)
      return with_variances(run, [&](const RunOptions& more) { return this->run(circuit, more); });
    // Whatever can be refused is refused before the long part.
    check_shots(run.shots);
    check_indices(run.amplitudes, circuit.num_qubits());
    for (const Observable& observable : run.observables)
      observable.check_width(circuit.num_qubits());
    const Outline outline(circuit);
    const Method method = choose_method(circuit, outline, options_, run);
    Result result = method == Method::kDensity ? run_density(circuit, outline, run)
                    : outline.is_static()      ? run_static(circuit, outline, run)
                                          : branch::run_branches(circuit, outline, options_, run);
    result.method = method;
    const Stopwatch readout;
    result.samples = misread(result.samples, circuit, outline, result.seed, run.progress);
    result.timing_ms.readout += readout.milliseconds();
    if (outline.writes_clbits()) result.registers = circuit.registers();
    return result;
  });
}

Result Simulator::run_static(const Circuit& circuit, const Outline& outline,
                             const RunOptions& run) const {
  State state(circuit.num_qubits(), options_);
  state.make_room(circuit, false, run.initial.get(), run.progress);
  std::optional<NpyFile> file;
  if (!run.save_state.empty()) {
    state.raw_bytes();
    file.emplace(run.save_state, state.precision(), state.num_qubits());
  }
  state.run(circuit, run.progress);
  const Stopwatch readout;
  Result result = state.sample(sampled_qubits(outline, circuit.num_qubits()), run.shots, run.seed,
                               run.progress);
  if (!run.amplitudes.empty()) result.amplitudes = state.amplitudes(run.amplitudes);
  if (!run.observables.empty()) {
    result.expectations = state.expectations(run.observables, run.progress);
    result.standard_errors.resize(run.observables.size());
  }
  if (file) state.save(*file, run.progress);
  result.timing_ms.readout = readout.milliseconds();
  return result;
}

Result Simulator::run_density(const Circuit& circuit, const Outline& outline,
                              const RunOptions& run) const {
  if (run.save_state.empty()) return density::run_matrix(circuit, outline, options_, run);
  // The shots need outcomes that the saved matrix has averaged away, and get a run of their own.
  {
    State state(circuit.num_qubits(), options_, Method::kDensity);
    state.make_room(circuit, false, run.initial.get(), run.progress);
    state.raw_bytes();
    NpyFile file(run.save_state, state.precision(), state.num_qubits(), /*matrix=*/true);
    state.run(circuit, run.progress);
    state.save(file, run.progress);
  }
  return density::run_matrix(circuit, outline, options_, run);
}

Result Simulator::expectations(const Circuit& circuit, const RunOptions& run) const {
  return as_job(options_, "expectations", std::tie(circuit, run), [&] {
    if (run.noise) return with_noise(circuit, run, std::bind_front(&Simulator::expectations, this));
    const Outline outline(circuit);
    RunOptions settled = run;
    settled.method = choose_method(circuit, outline, options_from(run.initial.get(), options_), run,
                                   /*keeps_shots=*/false);
    if (settled.method == Method::kDensity || outline.is_static()) settled.shots = 0;
    return this->run(circuit, settled);
  });
}

State Simulator::state(const Circuit& circuit, const Progress& progress, Method method,
                       const InitialState* initial) const {
  return as_job(options_, "state", std::tie(circuit, method, initial), [&] {
    State state(circuit.num_qubits(), options_from(initial, options_),
                method_from(initial, circuit, method));
    state.apply(circuit, progress, initial);
    return state;
  });
}

}  // namespace qstride
