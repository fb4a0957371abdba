#include "simulator/distributed/chunk.h"

#include <cstring>
#include <utility>

namespace qstride::distributed {
namespace {

// The processor cannot foresee where the next run begins.
constexpr std::size_t kRunsAhead = 8;
constexpr std::size_t kPrefetchedBytes = 512;
constexpr std::size_t kLineBytes = 64;

}  // namespace

void Chunk::start(World& world, Device device, std::byte* shard, std::vector<Swap> swaps,
                  std::size_t packed_peers) {
  shard_ = shard;
  swaps_ = std::move(swaps);
  packed_peers_ = packed_peers;
  if (packed_peers == 0) {
    transfer_ = world.exchange(shard, device, swaps_);
    return;
  }
  const std::size_t bytes = swaps_.size() * swaps_[0].bytes;
  if (packed_.size() != 2 * bytes) packed_ = kernels::cpu::Buffer(2 * bytes);
  copy_runs(/*packing=*/true);
  const std::size_t each = bytes / packed_peers;
  std::vector<Swap> messages;
  for (std::size_t i = 0; i < packed_peers; ++i) {
    messages.push_back({swaps_[i].peer, i * each, each, /*shift=*/bytes});
  }
  transfer_ = world.exchange(packed_.as<void>(), device, messages);
}

void Chunk::finish(const kernels::Poll& poll) {
  transfer_.wait(poll);
  copy_runs(/*packing=*/false);
}

void Chunk::copy_runs(bool packing) {
  auto* slot = packed_.as<std::byte>() + (packing ? 0 : packed_.size() / 2);
  for (std::size_t peer = 0; peer < packed_peers_; ++peer) {
    for (std::size_t i = peer; i < swaps_.size(); i += packed_peers_) {
      std::byte* const run = shard_ + swaps_[i].offset;
      if (const std::size_t ahead = i + kRunsAhead * packed_peers_;
          packing && ahead < swaps_.size()) {
        for (std::size_t line = 0; line < kPrefetchedBytes; line += kLineBytes) {
          __builtin_prefetch(shard_ + swaps_[ahead].offset + line);
        }
      }
      std::memcpy(packing ? slot : run, packing ? run : slot, swaps_[i].bytes);
      slot += swaps_[i].bytes;
    }
  }
}

}  // namespace qstride::distributed
