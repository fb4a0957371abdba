#include "kernels/cpu/pages.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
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
  constexpr std::size_t kFewestPieces = 16;
  const std::size_t share =
      std::clamp(std::bit_floor(bytes / kFewestPieces), kHugePageBytes / 8, kHugePageBytes);
  const std::size_t pieces = (bytes + share - 1) / share;
  const int workers = Team(threads).workers_for(pieces, bytes / sizeof(Complex));
  Team::run(workers, pieces, [&](Index piece, int /*worker*/) {
    const std::size_t first = piece * share;
    std::memcpy(static_cast<std::byte*>(to) + first, static_cast<const std::byte*>(from) + first,
                std::min(share, bytes - first));
  });
}

void ask_for_huge_pages(void* first, std::size_t bytes) {
  if (std::align(kHugePageBytes, kHugePageBytes, first, bytes) == nullptr) return;
  madvise(first, bytes / kHugePageBytes * kHugePageBytes, MADV_HUGEPAGE);
}

}  // namespace qstride::kernels::cpu
