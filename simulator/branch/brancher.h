// Runs a circuit whose shots may take different ways: measurements in the middle, resets, channels
// and control flow. Shots share their common past, and part where their outcomes do.
#pragma once

#include <cstddef>
#include <cstdint>

#include "circuits/circuit.h"
#include "circuits/outline.h"
#include "simulator/options.h"
#include "simulator/result.h"

namespace qstride::branch {

// Fills all of the result but its registers and amplitudes. It holds fewer than `most_states` if
// memory is short.
Result run_branches(const Circuit& circuit, const Outline& outline, const Options& options,
                    const RunOptions& run, std::size_t most_states = SIZE_MAX);

}  // namespace qstride::branch
