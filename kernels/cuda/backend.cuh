// Amplitudes on the card.
#pragma once

#include <memory>

#include "kernels/backend.h"
#include "kernels/cuda/encode.h"
#include "kernels/cuda/queue.cuh"

namespace qstride::kernels::cuda {

std::unique_ptr<Backend> make_backend(Queue& queue, const Target& target, const Shape& shape,
                                      int threads);

}  // namespace qstride::kernels::cuda
