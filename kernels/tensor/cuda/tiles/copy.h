// Lays out an input's part of a tile in shared memory: in the input's own order, so that it is
// copied in wide pieces, and padded so that a warp that reads it in another order meets few
// conflicts between banks.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "kernels/tensor/cuda/tiles/shape.h"
#include "kernels/tensor/cuda/tiles/walk.h"

namespace qstride::kernels::tensor::cuda::tiles {

inline constexpr int kWidestAccess = 16;

// By axis, the coordinates at which the first warp reads. Empty if conflicts do not matter.
using Reader = std::vector<std::array<int, kWarp>>;

struct Copy {
  int width = 0;        // The bytes of one access.
  bool skewed = false;  // Whether rows may start within a piece; see Load.
  bool prefetch = false;
  std::int64_t limit = 0;
  int bytes = 0;
  std::vector<std::uint32_t> strides;  // By axis, in bytes.

  // The pieces to copy, and by line the bytes from one to the next in each memory.
  std::vector<Line> lines;
  std::vector<Place> units;
};

// `alignment` is that of the input's pointer, in bytes.
Copy lay_out_copy(const Nest& nest, const Shape& shape, int input, int alignment,
                  const Reader& reader);

}  // namespace qstride::kernels::tensor::cuda::tiles
