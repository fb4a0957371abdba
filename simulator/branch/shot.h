// A shot, and its random numbers. They depend on the seed, its own number and how many it has
// used, and so not on which shots it travels with.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "kernels/random.h"

namespace qstride::branch {

// Its events come as a Poisson process in the hazard of the channels that it has passed, so it
// draws a number for each event and none for the channels between, whichever way the program goes.
struct Shot {
  double due = 0;  // It has an event at the channel that takes the hazard beyond this.
  std::uint32_t number = 0;

  friend bool operator<(const Shot& a, const Shot& b) { return a.due > b.due; }
};

using Shots = std::vector<Shot>;  // In a branch, a heap with the first that is due on top.

// Without noise all are due alike, and nothing moves.
inline void put_first_due_on_top(Shots& shots) {
  if (!std::is_heap(shots.begin(), shots.end())) std::make_heap(shots.begin(), shots.end());
}

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : seed_(kernels::scramble(seed)) {}

  // Draw 0 is the wait for a shot's first event.
  std::uint64_t seed_of(std::uint64_t draw) const { return seed_ + draw; }

  double uniform(std::uint64_t draw, const Shot& shot) const {
    return kernels::uniform(seed_of(draw), shot.number);
  }

  double wait(std::uint64_t draw, const Shot& shot) const {
    return -std::log(1 - uniform(draw, shot));
  }

 private:
  std::uint64_t seed_;
};

}  // namespace qstride::branch
