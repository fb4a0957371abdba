// Device memory for brief use, which is far quicker to get and to drop than cudaMalloc's.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <memory>

#include "kernels/cuda/gpu.h"

namespace qstride::kernels::cuda {

// A card's pool gives the rest back whenever the program waits for the card.
inline constexpr std::size_t kPoolKeptBytes = std::size_t{512} << 20;

// For work on one stream. It may be dropped as soon as that work is queued.
std::shared_ptr<std::byte> borrow(std::size_t bytes, cudaStream_t stream,
                                  int device = card_number());

// What the pool keeps for later. The driver takes it back for an allocation that needs it.
std::size_t idle_pool_bytes();

}  // namespace qstride::kernels::cuda
