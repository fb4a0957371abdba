// Turns the probes that stand at one place of a pass into steps of the tile kernel.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "kernels/backend.h"
#include "kernels/cuda/program.h"

namespace qstride::kernels::cuda {

// Probes that share a read of the tile, each in a *slot*.
struct ProbeStep {
  StepKind kind = StepKind::kProbes;
  // It has the kind's directions and no numbers. Guard j fails where the sign of slot j is
  // negative. Within a tile these vary in no more ways than a thread's number has bits.
  Step step;
  std::vector<std::optional<std::uint32_t>> sums;  // Of each slot: its probe's place in the pass.
};

// For the probes that come after so many steps.
std::vector<ProbeStep> probe_steps(const Geometry& geometry, const Pass& pass,
                                   std::span<const Probe> probes, std::size_t steps_before);

}  // namespace qstride::kernels::cuda
