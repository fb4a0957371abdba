// One chunk of an exchange, on its way.
#pragma once

#include <cstddef>
#include <vector>

#include "kernels/cpu/buffer.h"
#include "simulator/ranks/world.h"

namespace qstride::distributed {

class Chunk {
 public:
  // The swaps are equally long and take turns among the peers. With `packed_peers`, the number of
  // those, each gets one message from a buffer on the host. With zero they go from where they lie.
  void start(World& world, Device device, std::byte* shard, std::vector<Swap> swaps,
             std::size_t packed_peers);

  // Returns when the peers' amplitudes are in their places.
  void finish(const kernels::Poll& poll);

 private:
  void copy_runs(bool packing);

  std::byte* shard_ = nullptr;
  std::vector<Swap> swaps_;
  std::size_t packed_peers_ = 0;
  kernels::cpu::Buffer packed_;  // What leaves, and then what arrives.
  World::Transfer transfer_;
};

}  // namespace qstride::distributed
