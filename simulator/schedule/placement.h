// Follows where the roots lie in memory, as passes grow the state and rearrange their tiles.
#pragma once

#include <algorithm>
#include <span>

#include "kernels/pass.h"
#include "kernels/subspace.h"
#include "simulator/schedule/qubit_map.h"

namespace qstride::schedule {

// Rewrites directions and parities over roots as those over the positions of one pass.
class Positions {
 public:
  Positions(const Vectors& roots, int tile_bits)
      : roots_(roots), tile_(std::span(roots).first(tile_bits)) {}

  // The root of each bit of a position, and of each cell bit.
  const Vectors& roots() const { return roots_; }
  const Vectors& tile() const { return tile_.vectors(); }

  Index direction(Index root) const { return tile_.expand(root).selection; }
  Parity parity(Parity over_roots) const { return pull_back(over_roots, roots_); }

  // These have no numbers yet.
  Step step(std::span<const Index> directions, std::span<const Parity> coordinates) const;
  Choice choice(std::span<const Parity> selectors, std::size_t offset) const;

 private:
  Vectors roots_;
  Basis tile_;
};

// Whether the store of a pass can give the lowest addresses, which the next tile must hold, to any
// part of its own tile.
inline bool can_rearrange(const Pass& pass, const PassLimits& limits, int address_bits) {
  const int last_of_run = limits.run_bits - 1;
  return limits.rearrange && address_bits > limits.tile_bits &&
         pass.tile[last_of_run] == bit(last_of_run);
}

class Placement {
 public:
  explicit Placement(int live_bits) : roots_(unit_vectors(live_bits)) {}

  // The root of each live address bit.
  const Vectors& roots() const { return roots_; }

  // What every tile must hold, unless the pass before it rearranges.
  std::span<const Index> lowest_roots(const PassLimits& limits) const {
    return std::span(roots_).first(std::min(roots_.size(), limits.run_bits));
  }

  // Sets the addresses of a pass whose tiles span `tile`, growing the state to hold them.
  Positions open(const Subspace& tile, Pass& pass);

  // Makes the pass store what its tiles share with `next` at their lowest addresses.
  void rearrange(const Positions& positions, const Subspace& next, Pass& pass);

  // Turns a map over roots into one over addresses.
  QubitMap locate(const QubitMap& over_roots) const;

 private:
  Vectors roots_;
};

}  // namespace qstride::schedule
