#include "kernels/cpu/pages.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "kernels/cpu/buffer.h"
#include "kernels/cpu/team.h"

namespace qstride::kernels::cpu {

void claim_pages(std::span<std::byte> memory, int threads, bool even_alone) {
  constexpr std::size_t kSmallPageBytes = 4096;
  const std::size_t before = reinterpret_cast<std::uintptr_t>(memory.data()) % kHugePageBytes;
  const std::size_t pages = (before + memory.size() + kHugePageBytes - 1) / kHugePageBytes;
  const int workers = Team(threads).workers_for(pages, memory.size() / sizeof(Complex));
  if (workers == 1 && !even_alone) return;
  Team::run(workers, pages, [&](Index page, int /*worker*/) {
    const std::size_t first = std::max(page * kHugePageBytes, before) - before;
    const std::size_t end = std::min((page + 1) * kHugePageBytes - before, memory.size());
    for (std::size_t at = first; at < end; at += kSmallPageBytes) memory[at] = {};
  });
}

void copy_bytes(void* to, const void* from, std::size_t bytes, int threads) {
  const std::size_t pages = (bytes + kHugePageBytes - 1) / kHugePageBytes;
  const int workers = Team(threads).workers_for(pages, bytes / sizeof(Complex));
  Team::run(workers, pages, [&](Index page, int /*worker*/) {
    const std::size_t first = page * kHugePageBytes;
    std::memcpy(static_cast<std::byte*>(to) + first, static_cast<const std::byte*>(from) + first,
                std::min(kHugePageBytes, bytes - first));
  });
}

void ask_for_huge_pages(void* first, std::size_t bytes) {
  if (std::align(kHugePageBytes, kHugePageBytes, first, bytes) == nullptr) return;
  madvise(first, bytes / kHugePageBytes * kHugePageBytes, MADV_HUGEPAGE);
}

}  // namespace qstride::kernels::cpu
