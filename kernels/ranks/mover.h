// Trades ranges of a shard with other ranks, in place, through a few buffers of fixed size.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "kernels/ranks/link.h"

namespace qstride::kernels::ranks {

// The bytes from `offset` on go to the peer, and the peer's take their place. The k-th swap of a
// list that names a peer meets the k-th of the peer's list that names this rank, and is as long.
struct Swap {
  int peer = 0;
  std::size_t offset = 0;
  std::size_t bytes = 0;
  // Unless it is zero, the peer's bytes land so much further on, which spares a copy. Host only.
  std::size_t shift = 0;
};

// Cuts swaps into pieces of at most `most` bytes, which take turns among the peers. Both ends sort
// a piece by the same key, so ranks that work through their lists in order cannot block each other.
std::vector<Swap> cut_into_pieces(int rank, std::span<const Swap> swaps, std::size_t most);

// Lists of swaps are carried out in the order in which they were added.
class Mover {
 public:
  Mover() = default;
  Mover(const Mover&) = delete;
  Mover& operator=(const Mover&) = delete;
  virtual ~Mover() = default;

  // The swaps follow the passes that were given so far.
  virtual void add(std::byte* memory, std::span<const Swap> swaps) = 0;

  // Does what can be done without waiting. Returns how many lists are not finished.
  virtual std::size_t advance() = 0;
};

// How the pieces of one kind of memory reach a link and come back. Each slot serves one at a time.
class Staging {
 public:
  Staging() = default;
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  virtual ~Staging() = default;

  virtual Channel channel() const = 0;
  virtual std::size_t slots() const = 0;
  virtual std::size_t piece_bytes() const = 0;

  // The result says whether the passes that were given before this call have run.
  virtual std::function<bool()> fence() = 0;

  // Returns what to send, which is ready once the slot is idle.
  virtual const std::byte* load(std::size_t slot, std::span<const std::byte> piece) = 0;
  virtual std::byte* inbox(std::size_t slot) = 0;
  // From the inbox. It has arrived once the slot is idle.
  virtual void store(std::size_t slot, std::span<std::byte> piece) = 0;
  virtual bool idle(std::size_t slot) = 0;
};

// The link must outlive the movers.
std::unique_ptr<Mover> make_mover(Link& link, std::unique_ptr<Staging> staging);
std::unique_ptr<Mover> make_host_mover(Link& link);

}  // namespace qstride::kernels::ranks
