// Draws items by their weights, by a search among the running sums.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "kernels/cpu/team.h"

namespace qstride::kernels::cpu {

class Cumulative {
 public:
  // So many draws search in step, without branches, and their cache misses overlap.
  static constexpr Index kBatch = 32;

  struct Batch {
    std::array<double, kBatch> targets;  // Each lies within the share of its item.
    std::array<Index, kBatch> items;     // None is without weight.
    Index count = 0;
  };

  // `sums` has the weight before each item, and at the end that of all. The number of `draws` to
  // come changes their speed, and not their results.
  Cumulative(std::vector<double> sums, Index draws, Team& team);

  double before(Index item) const { return sums_[item]; }

  // Makes the draws from number `first` on, until the batch is full or `last` is reached.
  void draw(std::uint64_t seed, Index first, Index last, Batch& batch) const;

 private:
  double target_of(double share) const;

  // Moves each item to that of its target, which is at most `reach` further.
  void advance(Batch& batch, Index reach) const;

  std::vector<double> sums_;
  double highest_;  // Below the total, a search always ends at an item that has weight.
  std::vector<std::uint32_t> guide_;  // The items at evenly spaced shares from 0 to 1, if any.
};

}  // namespace qstride::kernels::cpu
