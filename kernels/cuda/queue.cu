#include <algorithm>
#include <cstring>

#include "kernels/cpu/pages.h"
#include "kernels/cuda/queue.cuh"

namespace qstride::kernels::cuda {
namespace {

// Kernels can write to pinned memory. Up to this size that is quicker than waiting for a copy.
constexpr std::size_t kMostBytesWrittenInPlace = 16 << 10;

}  // namespace

Queue::Queue() {
  std::memset(host_.get(), 0, kSlots * kBatchBytes);  // So that no pass meets a fresh page.
  for (std::size_t i = 0; i < kSlots; ++i) {
    slots_[i].host = host_.get() + i * kBatchBytes;
    slots_[i].device = device_.get() + i * kBatchBytes;
  }
}

Queue::Slot& Queue::slot_for(std::size_t bytes) {
  if (bytes <= kBatchBytes) return slots_[next_];
  if (bytes > oversize_bytes_ && has_happened(oversize_.free)) {
    oversize_bytes_ = 0;
    oversize_device_.reset();
    oversize_device_ = make_device_memory(bytes);
    oversize_host_ = make_pinned_memory(bytes);
    oversize_.device = oversize_device_.get();
    oversize_.host = oversize_host_.get();
    oversize_bytes_ = bytes;
  }
  return oversize_;
}

bool Queue::try_submit(std::size_t bytes, bool ahead, const std::function<void(std::byte*)>& write,
                       const std::function<void(std::byte*)>& launch) {
  Slot& slot = slot_for(bytes);
  if (bytes > std::max(kBatchBytes, oversize_bytes_) || !has_happened(slot.free)) return false;
  next_ = (next_ + 1) % kSlots;
  write(slot.host);
  if (bytes > 0) {
    check(cudaMemcpyAsync(slot.device, slot.host, bytes, cudaMemcpyHostToDevice,
                          ahead ? uploads_.get() : stream()),
          "sending a pass");
  }
  if (ahead) {
    record(slot.arrived, uploads_.get());
    check(cudaStreamWaitEvent(stream(), slot.arrived.get()), "sending a pass");
  }
  launch(slot.device);
  record(slot.free, stream());
  return true;
}

bool is_on_card(const void* memory) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, memory), "finding where memory lies");
  return attributes.type == cudaMemoryTypeDevice;
}

// The slots' own stream order makes them safe to borrow: passes that read them come first.
void Queue::download(std::size_t items, std::size_t item_bytes, void* out, const Produce& produce,
                     int threads) {
  if (items == 0) return;
  const std::size_t batch = kBatchBytes / item_bytes;
  const std::size_t batches = (items + batch - 1) / batch;
  const auto bytes_of = [&](std::size_t i) {
    return std::min(batch, items - i * batch) * item_bytes;
  };
  const auto part_of = [&](std::size_t i) {
    return static_cast<std::byte*>(out) + i * batch * item_bytes;
  };
  if (is_on_card(out)) {
    for (std::size_t i = 0; i < batches; ++i)
      produce(i * batch, bytes_of(i) / item_bytes, part_of(i));
    return;
  }
  // Half of the slots are copied at once, which is enough for several threads.
  constexpr std::size_t kTogether = kSlots / 2;
  std::size_t started = 0;
  for (std::size_t copied = 0; copied < batches; copied += kTogether) {
    for (; started < std::min(batches, copied + kSlots); ++started) {
      const Slot& slot = slots_[started % kSlots];
      const bool in_place = bytes_of(started) <= kMostBytesWrittenInPlace;
      produce(started * batch, bytes_of(started) / item_bytes, in_place ? slot.host : slot.device);
      if (!in_place) {
        check(cudaMemcpyAsync(slot.host, slot.device, bytes_of(started), cudaMemcpyDeviceToHost,
                              stream()),
              "reading the state");
      }
      record(slot.free, stream());
    }
    // Fresh pages are slow to touch, and the wait for the first batches is otherwise idle.
    if (copied == 0) {
      cpu::claim_pages({part_of(0), items * item_bytes}, threads,
                       /*even_alone=*/started == batches);
    }
    const std::size_t last = std::min(batches, copied + kTogether) - 1;
    check(cudaEventSynchronize(slots_[last % kSlots].free.get()), "reading the state");
    cpu::copy_bytes(part_of(copied), slots_[copied % kSlots].host,
                    (last - copied) * kBatchBytes + bytes_of(last), threads);
  }
}

}  // namespace qstride::kernels::cuda
