// Finds the card, says why if it cannot be used, and starts CUDA once for the process.
#include <cuda.h>

#include <algorithm>
#include <cmath>
#include <string>

#include "kernels/cuda/backend.cuh"
#include "kernels/cuda/card.cuh"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/pool.cuh"
#include "kernels/cuda/state_memory.cuh"
#include "kernels/cuda/support.h"
#include "kernels/library.h"
#include "kernels/ranks/launch.h"

namespace qstride::kernels::cuda {

// find_card() says why there is none.
int card_number() {
  static const int number = [] {
    const int rank = ranks::launch().local_rank;
    int count = 1;
    if (rank > 0 && cudaGetDeviceCount(&count) != cudaSuccess) cudaGetLastError();
    return rank % std::max(count, 1);
  }();
  return number;
}

bool thread_has_context() {
  static const Library driver("cuda", 1);
  CUcontext context = nullptr;
  return QSTRIDE_LOADED(driver, cuCtxGetCurrent)(&context) == CUDA_SUCCESS && context != nullptr;
}

cudaError_t free_when_idle(void* memory) {
  try {
    const OnCard on_card;
    const cudaError_t waited = cudaDeviceSynchronize();
    const cudaError_t freed = cudaFree(memory);
    return waited != cudaSuccess ? waited : freed;
  } catch (const std::runtime_error&) {
    return cudaErrorInvalidDevice;
  }
}

int attribute(cudaDeviceAttr which, int device) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, device), "describing the card");
  return value;
}

Card find_card(int device) {
  int driver = 0;
  check(cudaDriverGetVersion(&driver), "asking for the driver's version");
  require_driver(driver, CUDART_VERSION);
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    cudaGetLastError();
    refuse_gpu(cudaGetErrorString(status));
  }
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, device), "describing the card");
  constexpr double kCopyShare = 0.9;  // Of the nominal bandwidth, as measured on an H100.
  // The clock is in kHz, and memory moves data on both of its edges.
  const double transfers = 2e3 * attribute(cudaDevAttrMemoryClockRate, device);
  Card card{properties.name, properties.major, properties.minor,
            kCopyShare * transfers * properties.memoryBusWidth / 8};
  std::copy_n(properties.uuid.bytes, card.uuid.size(), card.uuid.begin());
  require_card(card);
  return card;
}

namespace {

// CUDA keeps 1 KiB of stack for every thread that the card can hold: 264 MiB of an H100. Half of
// that holds the frames of our kernels, and the driver grows it for a kernel that needs more.
void shrink_stacks() { check(cudaDeviceSetLimit(cudaLimitStackSize, 512), "starting CUDA"); }

class Context {
 public:
  // A failed start is tried again by the next call. The context is never destroyed: by the time
  // that statics are, CUDA may have shut down.
  static Context& get() {
    static Context* const context = [] {
      Card card = find_card(card_number());
      const bool first_user = !thread_has_context();
      const OnCard on_card;
      if (first_user && ranks::launch().size > 1) shrink_stacks();
      return new Context(std::move(card));
    }();
    return *context;
  }

  Target target(Precision precision) const {
    const bool single = precision == Precision::kSingle;
    return {geometry_for(precision, large_tiles_), single || double_tensor_cores_,
            single && warp_groups_};
  }

  const Card card;
  Queue queue;

 private:
  explicit Context(Card found) : card(std::move(found)) { load_direct_kernels(); }

  const bool warp_groups_ = load_tile_kernels();
  const bool large_tiles_ = attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor) >
                            3 * geometry_for(Precision::kDouble, true).tile_bytes();
  const bool double_tensor_cores_ =
      card.major >= 9 && attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio) <= 2;
};

}  // namespace

const Card& card() { return Context::get().card; }

std::uint64_t free_bytes() {
  Context::get();
  const OnCard on_card;
  free_spare_state_memory();
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "asking for free memory");
  return free + idle_pool_bytes();
}

Target best_target(Precision precision) { return Context::get().target(precision); }

std::shared_ptr<Queue> make_queue() {
  Context::get();
  const OnCard on_card;
  return std::make_shared<Queue>();
}

std::unique_ptr<Backend> make_backend(const Target& target, const Shape& shape, int threads,
                                      Queue* queue) {
  Context& context = Context::get();
  const OnCard on_card;
  const double needed = std::ldexp(
      static_cast<double>(shape.rows * amplitude_bytes(shape.precision)), shape.address_bits);
  if (needed < 0x1p62) {
    try {
      return make_backend(queue != nullptr ? *queue : context.queue, target, shape, threads);
    } catch (const ResourceError&) {
      // Said again below, with the sizes.
    }
  }
  throw_out_of_memory("GPU", needed, free_bytes());
}

void* stream() { return Context::get().queue.stream(); }

void follow_stream(void* stream) {
  const cudaStream_t own = Context::get().queue.stream();
  const OnCard on_card;
  const Event reached = make_event();
  record(reached, static_cast<cudaStream_t>(stream));
  check(cudaStreamWaitEvent(own, reached.get()), "waiting for the caller's stream");
}

void wait_for_all_streams() {
  Context::get();
  const OnCard on_card;
  check(cudaDeviceSynchronize(), "waiting for the card");
}

void copy(void* to, const void* from, std::size_t bytes) {
  const cudaStream_t stream = Context::get().queue.stream();
  const OnCard on_card;
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "copying");
  check(cudaStreamSynchronize(stream), "copying");
}

}  // namespace qstride::kernels::cuda
