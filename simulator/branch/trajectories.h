// Runs a circuit whose shots may take different ways: measurements in the middle, resets, channels
// and control flow. Shots share their common past, and part where their outcomes do.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "circuits/circuit.h"
#include "circuits/outline.h"
#include "simulator/branch/strategy.h"
#include "simulator/options.h"
#include "simulator/result.h"

namespace qstride::branch {

// What a test may want otherwise than a run would have it.
struct Overrides {
  std::optional<Strategy> strategy{};
  std::size_t most_states = SIZE_MAX;  // Of each worker.
  std::size_t chunk = 1 << 20;         // The shots that are under way at one time.
};

// Fills all of the result but its method, registers and amplitudes.
Result run_branches(const Circuit& circuit, const Outline& outline, const Options& options,
                    const RunOptions& run, const Overrides& overrides = {});

// About how long that takes, from the job and the hardware alone.
double estimate_seconds(const Circuit& circuit, const Outline& outline, const Options& options,
                        const RunOptions& run);

}  // namespace qstride::branch
