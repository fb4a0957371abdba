// Chooses the tiles of a *survey*: one read of a state that serves the correlations of several
// directions, because each tile spans them all.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <vector>

#include "kernels/subspace.h"

namespace qstride::kernels {

// Offers `take` the groups near the end of `waiting` whose direction lies in the tile, and removes
// those for which it returns true. Returns the tile's reduced rows, of which the first `run_bits`
// are 1, 2, 4, ... The state has at least `tile_bits`.
template <class Group, class Take>
Vectors fill_survey(std::vector<Group>& waiting, int run_bits, int tile_bits, Take take) {
  constexpr std::ptrdiff_t kWindow = 256;  // So that planning is linear in the terms.
  const auto first = waiting.end() - std::min(kWindow, std::ssize(waiting));
  std::vector<Group> window(first, waiting.end());
  waiting.erase(first, waiting.end());

  Subspace tile(unit_vectors(run_bits));
  while (true) {
    std::erase_if(
        window, [&](const Group& group) { return tile.contains(group.direction) && take(group); });
    // The next direction is the one that brings most groups into the tile.
    std::map<Index, int> gains;
    for (const Group& group : window) ++gains[tile.reduce(group.direction)];
    gains.erase(0);
    if (gains.empty() || tile.dimension() == tile_bits) break;
    tile.add(
        std::ranges::max_element(gains, {}, [](const auto& gain) { return gain.second; })->first);
  }
  waiting.insert(waiting.end(), window.begin(), window.end());
  for (int low = 0; tile.dimension() < tile_bits; ++low) tile.add(bit(low));
  return tile.reduced_rows();
}

}  // namespace qstride::kernels
