#include "kernels/cpu/buffer.h"

#include <sys/mman.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <cstdlib>

#include "kernels/cpu/host.h"
#include "kernels/cpu/promised.h"
#include "kernels/errors.h"

namespace qstride::kernels::cpu {
namespace {

constexpr std::size_t kLineBytes = 64;

// From here on, clearing one huge page is quicker than the faults of the small ones.
constexpr std::size_t kSmallestMapping = std::size_t{256} << 10;

// The check takes about as long as touching this much memory, and less is seldom what exhausts it.
constexpr std::size_t kSmallestPromise = std::size_t{16} << 20;

// It asks again if another thread has taken memory meanwhile.
void promise(std::size_t bytes, std::size_t room) {
  std::uint64_t before = promised_bytes;
  do {
    const std::uint64_t free = free_memory();
    if (bytes > free) throw_out_of_memory("CPU", static_cast<double>(bytes), free);
  } while (!promised_bytes.compare_exchange_strong(before, before + room));
}

void withdraw_promise(std::size_t room) {
  if (room >= kSmallestPromise) promised_bytes -= room;
}

// A few small mappings are kept for the next buffers, since clearing a new one takes as long as
// several passes over it. Each is held as its address plus its number of huge pages, so that no
// lock is needed, which a fork could inherit.
class SpareMappings {
 public:
  void* take(std::size_t room) {
    for (std::atomic<std::byte*>& slot : slots_) {
      std::byte* held = slot;
      if (room_of(held) == room && slot.compare_exchange_strong(held, nullptr)) {
        return held - room / kHugePageBytes;
      }
    }
    return nullptr;
  }

  // Unmaps this one if it is large, or else perhaps an older one.
  void give(void* memory, std::size_t room) {
    if (room <= kLargestRoom) {
      std::byte* held = static_cast<std::byte*>(memory) + room / kHugePageBytes;
      for (std::atomic<std::byte*>& slot : slots_) {
        held = slot.exchange(held);
        if (held == nullptr) return;
      }
      room = room_of(held);
      memory = held - room / kHugePageBytes;
    }
    munmap(memory, room);
  }

 private:
  static constexpr std::size_t kLargestRoom = (std::size_t{16} << 20) + kHugePageBytes;

  static std::size_t room_of(const std::byte* held) {
    return reinterpret_cast<std::uintptr_t>(held) % kLineBytes * kHugePageBytes;
  }

  std::array<std::atomic<std::byte*>, 4> slots_{};
};

SpareMappings spare_mappings;

void* map_pages(std::size_t bytes, std::size_t room) {
  if (void* const kept = spare_mappings.take(room)) {
    if (room >= kSmallestPromise) promised_bytes += room;
    return kept;
  }
  if (room >= kSmallestPromise) promise(bytes, room);
  void* memory = mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) {
    withdraw_promise(room);
    return nullptr;
  }
  madvise(memory, room, MADV_HUGEPAGE);  // Only advice: small pages work too.
  return memory;
}

}  // namespace

Buffer::Buffer(std::size_t bytes) : size_(bytes) {
  const bool mapped = bytes >= kSmallestMapping;
  const std::size_t alignment = mapped ? kHugePageBytes : kLineBytes;
  std::size_t room = ((bytes + alignment - 1) / alignment + 1) * alignment;
  if (mapped) {
    memory_ = {map_pages(bytes, room), Release{room}};
  } else {
    memory_.reset(std::malloc(room));
  }
  if (!memory_) throw_out_of_memory("CPU", static_cast<double>(bytes), free_memory());
  start_ = memory_.get();
  std::align(alignment, bytes, start_, room);
}

void Buffer::Release::operator()(void* memory) const {
  if (mapped_bytes != 0) {
    withdraw_promise(mapped_bytes);
    spare_mappings.give(memory, mapped_bytes);
  } else {
    std::free(memory);
  }
}

const Buffer& room_of_thread(std::size_t bytes) {
  thread_local Buffer room;
  if (room.size() < bytes) room = Buffer(bytes);
  return room;
}

}  // namespace qstride::kernels::cpu
