// The tensor jobs on a GPU. A kernel queues its work on the call's stream and returns. In a build
// without CUDA, or where the device cannot be used, these throw DeviceError.
#pragma once

#include <cstddef>
#include <memory>

#include "kernels/tensor/jobs.h"

namespace qstride::kernels::tensor::cuda {

Kernel prepare(const MapJob& job, int device);
Kernel prepare(const ReduceJob& job, int device);
Kernel prepare(const ContractJob& job, int device);
void factor(const LuCall& call, int device);

// Device memory for work on one stream, from a pool that keeps some between calls. It may be
// dropped as soon as that work is queued.
std::shared_ptr<void> scratch(std::size_t bytes, int device, void* stream);

// Queues the writing of one number to device memory.
void store(double value, void* memory, int device, void* stream);

}  // namespace qstride::kernels::tensor::cuda
