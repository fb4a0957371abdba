// The memory of states that outlast a call. It is cudaMalloc's, since other libraries may borrow
// it, and their peer access and IPC do not reach into a pool.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <memory>

namespace qstride::kernels::cuda {

// Dropping it waits for all streams. Getting and freeing a small state's memory takes as long as a
// short circuit, so the latest is kept as a spare until its room is needed.
std::shared_ptr<std::byte> state_memory(std::size_t bytes);

// Waits for all streams if there is one.
void free_spare_state_memory();

// Tries an allocation again without the spare, if the card is full.
template <class Allocate>
cudaError_t making_room(Allocate allocate) {
  if (const cudaError_t status = allocate(); status != cudaErrorMemoryAllocation) return status;
  cudaGetLastError();
  free_spare_state_memory();
  return allocate();
}

}  // namespace qstride::kernels::cuda
