// Applies the readout errors that no op of a circuit sees to the shots of its finished run.
#pragma once

#include <cstdint>

#include "circuits/outline.h"
#include "simulator/result.h"

namespace qstride {

// The outline is the circuit's, and the seed the run's.
Samples misread(const Samples& samples, const Circuit& circuit, const Outline& outline,
                std::uint64_t seed, const Progress& progress = {});

}  // namespace qstride
