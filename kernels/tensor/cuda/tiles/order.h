// Orders the tiles so that those that lie side by side in any operand are moved at nearly the same
// time, and meet in the L2 cache.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/tensor/cuda/tiles/shape.h"

namespace qstride::kernels::tensor::cuda::tiles {

// So many tiles along an axis, each `weight` tiles after the other.
struct Sweep {
  int axis = 0;
  std::int64_t count = 1;
  std::int64_t weight = 1;
  int group = -1;  // The earlier sweep that makes up the weight, if the two may overshoot the axis.
};

// Those of the kept axes, fastest first, and then those of the folded ones.
std::vector<Sweep> order_tiles(const Nest& nest, const Shape& shape);

}  // namespace qstride::kernels::tensor::cuda::tiles
