// Chooses the device and the size of a batch, by a model of what trajectories cost. It reads no
// clock and no thread count of the options, so the same job always gives the same shots.
#pragma once

#include <cstddef>
#include <cstdint>

#include "simulator/branch/route.h"
#include "simulator/engine.h"

namespace qstride::branch {

struct Strategy {
  Engine engine;
  std::size_t rows = 1;  // Of a batch.
  double seconds = 0;    // Of the whole run, without starting CUDA.
};

Strategy choose_strategy(const Route& route, const Options& options, std::uint64_t shots);

}  // namespace qstride::branch
