// Finds the few directions along which the most nodes can run. It picks tiles out of the state,
// and blocks out of a tile.
#pragma once

#include <span>
#include <vector>

#include "kernels/subspace.h"
#include "simulator/schedule/window.h"

namespace qstride::schedule {

class Search {
 public:
  struct Limits {
    int dimensions = 0;
    int beam = 1;
    // At most `strangers` of the directions may lie outside `anchor`, if there is one.
    const Subspace* anchor = nullptr;
    int strangers = 0;
  };

  // `nodes` ascend, and include every pending node that precedes one of them.
  Vectors best_directions(const Window& window, std::span<const int> nodes, const Limits& limits);

 private:
  // Sets of directions are masks over a basis made of the earliest nodes' own directions.
  struct Cone {
    Index before = 0;  // What the nodes before this one need,
    Index all = 0;     // and with this one.
    int weight = 0;
  };
  struct Candidate {
    Index mask = 0;
    int weight = 0;
  };

  bool fits(Index mask) const;
  void trace_cones(const Window& window, std::span<const int> nodes, Basis& basis);
  void expand(const Candidate& from);

  Limits limits_;
  Index strangers_ = 0;
  std::vector<Cone> cones_;
  std::vector<Cone> within_reach_;
  std::vector<Index> tried_;
  std::vector<std::vector<Candidate>> by_size_;
};

}  // namespace qstride::schedule
