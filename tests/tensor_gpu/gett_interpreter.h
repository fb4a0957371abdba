// Runs the program of a tiled contraction on the host, loader by loader and warp by warp.
#pragma once

#include "kernels/tensor/cuda/gett/code.h"

namespace qstride::test {

// Throws std::logic_error at a misaligned copy or store. The type is float32 or wider.
void interpret(const kernels::tensor::cuda::gett::Code& code, tensor::Type type,
               tensor::Semiring semiring, const kernels::tensor::Call& call);

}  // namespace qstride::test
