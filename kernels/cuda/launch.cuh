// The kernels that run passes, as the host calls them.
#pragma once

#include <cuda_runtime.h>

#include <array>
#include <cstddef>

#include "kernels/cuda/program.h"

namespace qstride::kernels::cuda {

struct Launch {
  cudaStream_t stream = nullptr;
  void* state = nullptr;
  std::byte* blob = nullptr;  // In device memory.
  std::size_t rows = 1;
  FixedSum* sums = nullptr;  // Zeros, if the pass has probes.
};

// Returns whether the tile kernel that runs on this card has warp-group steps.
bool load_tile_kernels();
void load_direct_kernels();

void launch_tiles(const Geometry& geometry, const TileCode& code, const Launch& launch);

// A blob that goes with the kernel's arguments, which spares a small state the wait for a copy.
struct alignas(16) ShortBlob {
  std::array<std::byte, 256> bytes;
};

// It reads `own` if the launch has no blob.
void launch_direct(Precision precision, const DirectCode& code, const Launch& launch,
                   const ShortBlob& own);

}  // namespace qstride::kernels::cuda
