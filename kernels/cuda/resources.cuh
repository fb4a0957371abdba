// Owners of CUDA's memory, streams and events.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <memory>

#include "kernels/cuda/check.cuh"
#include "kernels/cuda/gpu.h"
#include "kernels/cuda/state_memory.cuh"

namespace qstride::kernels::cuda {

template <auto kRelease>
struct Release {
  // A destructor has nobody to tell, and a lasting fault shows again in the next checked call.
  template <class T>
  void operator()(T* resource) const {
    if (kRelease(resource) != cudaSuccess) cudaGetLastError();
  }
};

// Kernels may still use the memory, and cudaFree is allowed to wait for them, but not bound to.
cudaError_t free_when_idle(void* memory);

using DeviceMemory = std::unique_ptr<std::byte, Release<free_when_idle>>;
using PinnedMemory = std::unique_ptr<std::byte, Release<cudaFreeHost>>;
using Stream = std::unique_ptr<CUstream_st, Release<cudaStreamDestroy>>;
using Event = std::unique_ptr<CUevent_st, Release<cudaEventDestroy>>;

inline DeviceMemory make_device_memory(std::size_t bytes) {
  std::byte* memory = nullptr;
  check(making_room([&] { return cudaMalloc(&memory, bytes); }), "allocating device memory");
  return DeviceMemory(memory);
}

inline PinnedMemory make_pinned_memory(std::size_t bytes) {
  std::byte* memory = nullptr;
  check(cudaMallocHost(&memory, bytes), "allocating pinned host memory");
  return PinnedMemory(memory);
}

inline Stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return Stream(stream);
}

// Its blocks start ahead of those of other streams.
inline Stream make_urgent_stream() {
  int least = 0;
  int greatest = 0;
  check(cudaDeviceGetStreamPriorityRange(&least, &greatest), "creating a stream");
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, greatest),
        "creating a stream");
  return Stream(stream);
}

inline Event make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
  return Event(event);
}

inline void record(const Event& event, cudaStream_t stream) {
  check(cudaEventRecord(event.get(), stream), "recording an event");
}

// True also of an event that was never recorded.
inline bool has_happened(const Event& event) {
  const cudaError_t status = cudaEventQuery(event.get());
  if (status == cudaErrorNotReady) return false;
  check(status, "running a pass");
  return true;
}

// Whether any library has started CUDA on this thread.
bool thread_has_context();

// The current card is a setting of the thread, which other libraries share. This selects one,
// by default that of the states, and puts back the caller's. Selecting a card starts CUDA on it, so
// a rank's thread that had chosen none stays on the rank's: all ranks would else fill the first.
class OnCard {
 public:
  explicit OnCard(int device = card_number()) : device_(device) {
    check(cudaGetDevice(&callers_), "selecting the card");
    if (callers_ == device_) return;
    if (device_ == card_number() && !thread_has_context()) callers_ = device_;
    check(cudaSetDevice(device_), "selecting the card");
  }
  OnCard(const OnCard&) = delete;
  OnCard& operator=(const OnCard&) = delete;
  ~OnCard() {
    if (callers_ != device_) cudaSetDevice(callers_);
  }

 private:
  int device_;
  int callers_ = 0;
};

}  // namespace qstride::kernels::cuda
