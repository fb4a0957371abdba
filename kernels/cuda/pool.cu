#include <algorithm>
#include <cstdint>
#include <map>
#include <mutex>

#include "kernels/cuda/pool.cuh"
#include "kernels/cuda/resources.cuh"

namespace qstride::kernels::cuda {
namespace {

// The pools are never destroyed: by the time that statics are, CUDA may have shut down.
cudaMemPool_t pool_of(int device) {
  static std::mutex mutex;
  static std::map<int, cudaMemPool_t> pools;
  const std::scoped_lock lock(mutex);
  cudaMemPool_t& pool = pools[device];
  if (pool != nullptr) return pool;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, device};
  check(cudaMemPoolCreate(&pool, &properties), "making a memory pool");
  std::uint64_t kept = kPoolKeptBytes;
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept),
        "making a memory pool");
  return pool;
}

}  // namespace

std::shared_ptr<std::byte> borrow(std::size_t bytes, cudaStream_t stream, int device) {
  if (bytes == 0) return nullptr;
  const OnCard card(device);
  void* memory = nullptr;
  const auto allocate = [&] {
    return cudaMallocFromPoolAsync(&memory, bytes, pool_of(device), stream);
  };
  if (const auto status = making_room(allocate)) {
    check(status,
          ("allocating " + format_bytes(static_cast<double>(bytes)) + " of work space").c_str());
  }
  return {static_cast<std::byte*>(memory), [device, stream](void* used) {
            try {
              const OnCard same(device);
              check(cudaFreeAsync(used, stream), "freeing work space");
            } catch (const std::runtime_error&) {
              // A destructor has nobody to tell, and a lasting fault shows in the next call.
            }
          }};
}

std::size_t idle_pool_bytes() {
  const auto bytes = [pool = pool_of(card_number())](cudaMemPoolAttr which) {
    std::uint64_t count = 0;
    check(cudaMemPoolGetAttribute(pool, which, &count), "asking for free memory");
    return count;
  };
  // Another thread may borrow or trim between the two.
  const std::uint64_t reserved = bytes(cudaMemPoolAttrReservedMemCurrent);
  return reserved - std::min(reserved, bytes(cudaMemPoolAttrUsedMemCurrent));
}

}  // namespace qstride::kernels::cuda
