// The tiled contraction's kernel, as the host calls it.
#pragma once

#include "kernels/tensor/cuda/device.cuh"
#include "kernels/tensor/cuda/gett/code.h"
#include "kernels/tensor/cuda/gett/shape.h"

namespace qstride::kernels::tensor::cuda::gett {

// Both are for the current card.
Limits limits_of(const Device& device);
void launch(const Code& code, Type type, Semiring semiring, const Device& device, const Call& call);

}  // namespace qstride::kernels::tensor::cuda::gett
