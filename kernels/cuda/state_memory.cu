#include <mutex>
#include <utility>

#include "kernels/cuda/resources.cuh"
#include "kernels/cuda/state_memory.cuh"

namespace qstride::kernels::cuda {
namespace {

constexpr std::size_t kLargestSpareBytes = std::size_t{128} << 20;

struct Allocation {
  DeviceMemory memory;
  std::size_t bytes = 0;
};

// The spare is never destroyed: by the time that statics are, CUDA may have shut down.
Allocation exchange_spare(Allocation next) {
  static std::mutex mutex;
  static auto* const spare = new Allocation;
  const std::scoped_lock lock(mutex);
  return std::exchange(*spare, std::move(next));
}

void keep_or_free(Allocation used) {
  if (used.bytes > kLargestSpareBytes) return;
  try {
    wait_for_all_streams();
    exchange_spare(std::move(used));
  } catch (const std::runtime_error&) {
    // A destructor has nobody to tell, and a lasting fault shows in the next call.
  }
}

}  // namespace

std::shared_ptr<std::byte> state_memory(std::size_t bytes) {
  Allocation found = exchange_spare({});
  if (found.bytes != bytes) {
    found.memory.reset();
    found.memory = make_device_memory(bytes);
  }
  return {found.memory.release(), [bytes](std::byte* used) {
            keep_or_free({DeviceMemory(used), bytes});
          }};
}

void free_spare_state_memory() { exchange_spare({}); }

}  // namespace qstride::kernels::cuda
