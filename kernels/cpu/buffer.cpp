#include "kernels/cpu/buffer.h"

#include <sys/mman.h>

#include <array>
#include <atomic>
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

// A mapping for one huge page, with room to align it. A few are kept for the next buffers, since
// clearing a new one takes longer than a call on a state of that size.
constexpr std::size_t kOnePageRoom = 2 * kHugePageBytes;
std::array<std::atomic<void*>, 4> spare_pages;

void* map_pages(std::size_t bytes, std::size_t room) {
  for (std::atomic<void*>& spare : spare_pages) {
    if (void* kept = room == kOnePageRoom ? spare.exchange(nullptr) : nullptr) return kept;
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

void unmap_pages(void* memory, std::size_t room) {
  for (std::atomic<void*>& spare : spare_pages) {
    void* none = nullptr;
    if (room == kOnePageRoom && spare.compare_exchange_strong(none, memory)) return;
  }
  withdraw_promise(room);
  munmap(memory, room);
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
    unmap_pages(memory, mapped_bytes);
  } else {
    std::free(memory);
  }
}

}  // namespace qstride::kernels::cpu
