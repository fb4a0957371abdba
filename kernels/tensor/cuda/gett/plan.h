// Decides how a GPU does a contraction.
#pragma once

#include <optional>

#include "kernels/tensor/cuda/gett/code.h"
#include "kernels/tensor/cuda/gett/shape.h"

namespace qstride::kernels::tensor::cuda::gett {

// False where a tile would be mostly empty. The job has at least as many rows as columns.
bool suits_tiles(const ContractJob& job, const Limits& limits);

struct Plan {
  Code code;
  // If the depth is cut into parts, the code writes them to work space, and this adds them up.
  std::optional<ReduceJob> sum;

  std::size_t work_bytes() const { return code.parts.value() * code.part_stride; }
};

// An `aligned` plan runs only on pointers that are multiples of 16.
Plan plan_tiles(const ContractJob& job, const Shape& shape, const Limits& limits, bool aligned);

}  // namespace qstride::kernels::tensor::cuda::gett
