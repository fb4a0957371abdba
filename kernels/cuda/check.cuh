// Turns the status of a CUDA call into an exception.
#pragma once

#include <cuda_runtime.h>

#include <string>

#include "kernels/errors.h"

namespace qstride::kernels::cuda {

inline void check(cudaError_t status, const char* activity) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Clears it, or the next launch would be blamed.
  const std::string message =
      std::string("the GPU failed while ") + activity + ": " + cudaGetErrorString(status);
  if (status == cudaErrorMemoryAllocation) throw ResourceError(message);
  throw DeviceError(message);
}

// CUDA loads a kernel at its first use; asking about it does so ahead of any timing.
template <class Kernel>
void load_kernel(Kernel kernel) {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel), "loading a kernel");
}

}  // namespace qstride::kernels::cuda
