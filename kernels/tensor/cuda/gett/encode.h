// Writes the program of a tiled contraction.
#pragma once

#include "kernels/tensor/cuda/gett/code.h"
#include "kernels/tensor/cuda/gett/shape.h"

namespace qstride::kernels::tensor::cuda::gett {

// Whether a Code can count the job's axes and tiles.
bool fits(const ContractJob& job);

// A shape of several parts needs a dense D; that of part p follows that of part p - 1. If the code
// is `aligned`, the pointers that it is run on must be multiples of 16.
Code encode(const ContractJob& job, const Shape& shape, const Limits& limits, bool aligned);

}  // namespace qstride::kernels::tensor::cuda::gett
