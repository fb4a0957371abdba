// A stream on which states work, and the buffers that carry programs to the
// card and results back. Its size is fixed, whatever the states.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <mutex>
#include <thread>

#include "kernels/backend.h"
#include "kernels/cuda/resources.cuh"

namespace qstride::kernels::cuda {

// Hold mutex() while using anything else.
class Queue {
 public:
  static constexpr std::size_t kScratchBytes = std::size_t{66} << 20;
  static constexpr std::size_t kBatchBytes = std::size_t{2} << 20;

  Queue();

  std::mutex& mutex() { return mutex_; }
  cudaStream_t stream() const { return stream_.get(); }
  std::byte* scratch() const { return scratch_.get(); }

  // Has `write` fill a blob, sends it, and has `launch` start the kernel that reads it. Sending it
  // `ahead`, on a second stream, saves the card time and costs the host some. Returns false, having
  // done nothing, while too many passes are in flight.
  bool try_submit(std::size_t bytes, bool ahead, const std::function<void(std::byte*)>& write,
                  const std::function<void(std::byte*)>& launch);

  // Fills `out` a batch at a time; `threads` of the host copy some while the card makes the next.
  // `produce` starts the work that writes `count` items, from item `first` on, to device memory. If
  // `out` is such memory itself, nothing is copied or waited for. `item_bytes` is a power of two.
  using Produce = std::function<void(std::size_t first, std::size_t count, void* device)>;
  void download(std::size_t items, std::size_t item_bytes, void* out, const Produce& produce,
                int threads = 1);

 private:
  struct Slot {
    std::byte* host = nullptr;
    std::byte* device = nullptr;
    Event arrived = make_event();
    Event free = make_event();
  };

  static constexpr std::size_t kSlots = 6;

  Slot& slot_for(std::size_t bytes);

  std::mutex mutex_;
  Stream stream_ = make_stream();
  Stream uploads_ = make_stream();
  DeviceMemory scratch_ = make_device_memory(kScratchBytes);
  DeviceMemory device_ = make_device_memory(kSlots * kBatchBytes);
  PinnedMemory host_ = make_pinned_memory(kSlots * kBatchBytes);
  std::array<Slot, kSlots> slots_;
  std::size_t next_ = 0;

  // For a blob that is larger than a slot. It grows as needed.
  Slot oversize_;
  std::size_t oversize_bytes_ = 0;
  DeviceMemory oversize_device_;
  PinnedMemory oversize_host_;
};

// Gives its thread the queue and the card.
struct Turn {
  explicit Turn(Queue& queue) : lock(queue.mutex()) {}
  std::scoped_lock<std::mutex> lock;
  OnCard card;
};

// The card does not say how far a pass is. `poll` runs with no lock held.
template <class Done>
void spin_until(const Poll& poll, Done done) {
  while (!done()) {
    if (poll) poll(0);
    std::this_thread::yield();
  }
}

bool is_on_card(const void* memory);

}  // namespace qstride::kernels::cuda
