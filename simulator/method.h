// Settles the method of a run, from the job and the hardware alone.
#pragma once

#include "circuits/circuit.h"
#include "circuits/outline.h"
#include "simulator/options.h"

namespace qstride {

// Never Method::kAuto. Throws InputError if the method cannot give what the run asks for. Unless
// the caller `keeps_shots`, they only count trajectories.
Method choose_method(const Circuit& circuit, const Outline& outline, const Options& options,
                     const RunOptions& run, bool keeps_shots = true);

[[noreturn]] void refuse_amplitudes_of_matrix();

// What an initial state, which may be null, settles: a matrix needs Method::kDensity, and under
// Device::kAuto an array on the GPU stays there. Throws InputError if it does not fit the job.
Method method_from(const InitialState* initial, const Circuit& circuit, Method asked);
Options options_from(const InitialState* initial, Options asked);

}  // namespace qstride
