// Turns a nest of loops into the code of a tiled kernel and its launch.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/tensor/cuda/tiles/code.h"
#include "kernels/tensor/cuda/tiles/shape.h"

namespace qstride::kernels::tensor::cuda::tiles {

struct Target {
  int multiprocessors = 1;
  bool aligned = true;  // Whether the inputs start at multiples of 16 bytes.
};

struct Layout {
  TileCode code;
  int shared_bytes = 0;
};

// Throws std::invalid_argument if there are too many tiles to number.
Layout lay_out(const Nest& nest, const Target& target);

}  // namespace qstride::kernels::tensor::cuda::tiles
