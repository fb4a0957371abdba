#include <cstdint>
#include <map>
#include <mutex>

#include "kernels/cuda/card.cuh"
#include "kernels/tensor/cuda/device.cuh"
#include "kernels/tensor/cuda/gpu.h"

namespace qstride::kernels::tensor::cuda {
namespace {

// The pool gives the rest back whenever the program waits for the card.
constexpr std::uint64_t kKeptBytes = std::uint64_t{256} << 20;

Device start(int device) {
  using kernels::cuda::attribute;
  kernels::cuda::find_card(device);
  const OnCard card(device);
  Device result{
      .multiprocessors = attribute(cudaDevAttrMultiProcessorCount, device),
      .shared_bytes =
          static_cast<std::size_t>(attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, device)),
      .fast_double = attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio, device) <= 2,
  };
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, device};
  check(cudaMemPoolCreate(&result.pool, &properties), "making a memory pool");
  std::uint64_t kept = kKeptBytes;
  check(cudaMemPoolSetAttribute(result.pool, cudaMemPoolAttrReleaseThreshold, &kept),
        "making a memory pool");
  return result;
}

__global__ void store_number(double value, double* memory) { *memory = value; }

}  // namespace

// The pools are never destroyed: by the time that statics are, CUDA may have shut down.
const Device& describe(int device) {
  static std::mutex mutex;
  static std::map<int, Device> devices;
  const std::scoped_lock lock(mutex);
  const auto found = devices.find(device);
  return found != devices.end() ? found->second : devices[device] = start(device);
}

std::shared_ptr<void> scratch(std::size_t bytes, int device, void* stream) {
  const cudaMemPool_t pool = describe(device).pool;
  const auto queue = static_cast<cudaStream_t>(stream);
  const OnCard card(device);
  void* memory = nullptr;
  check(cudaMallocFromPoolAsync(&memory, bytes, pool, queue),
        ("allocating " + format_bytes(static_cast<double>(bytes)) + " of work space").c_str());
  return {memory, [device, queue](void* used) {
            try {
              const OnCard same(device);
              check(cudaFreeAsync(used, queue), "freeing work space");
            } catch (const std::runtime_error&) {
              // A destructor has nobody to tell, and a lasting fault shows in the next call.
            }
          }};
}

void store(double value, void* memory, int device, void* stream) {
  const OnCard card(device);
  store_number<<<1, 1, 0, static_cast<cudaStream_t>(stream)>>>(value, static_cast<double*>(memory));
  check(cudaGetLastError(), "storing a constant");
}

}  // namespace qstride::kernels::tensor::cuda
