// The kernels that run passes, as the host calls them.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstddef>

#include "kernels/cuda/program.h"

namespace qstride::kernels::cuda {

struct Launch {
  cudaStream_t stream = nullptr;
  void* state = nullptr;
  const std::byte* blob = nullptr;  // In device memory.
  int address_bits = 0;
  std::size_t rows = 1;

  // A grid has at most 65,535 blocks in y and in z, so rows are counted in both.
  dim3 grid(int block_bits) const {
    const auto across = static_cast<unsigned>(std::min<std::size_t>(rows, 65535));
    return {1U << (address_bits - block_bits), across,
            static_cast<unsigned>((rows + across - 1) / across)};
  }
};

// It may be past the last row.
__device__ __forceinline__ std::size_t block_row() {
  return std::size_t{blockIdx.z} * gridDim.y + blockIdx.y;
}

void load_tile_kernels();
void load_direct_kernels();

void launch_tiles(const Geometry& geometry, const TileCode& code, const Launch& launch);
void launch_direct(Precision precision, const DirectCode& code, const Launch& launch);

}  // namespace qstride::kernels::cuda
