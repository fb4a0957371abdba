#include "simulator/schedule/search.h"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>

namespace qstride::schedule {

bool Search::fits(Index mask) const {
  return std::popcount(mask) <= limits_.dimensions &&
         std::popcount(mask & strangers_) <= limits_.strangers;
}

void Search::trace_cones(const Window& window, std::span<const int> nodes, Basis& basis) {
  constexpr Index kOutOfReach = ~Index{0};
  std::array<Index, NodeSet::kCapacity> needs;
  cones_.clear();
  strangers_ = 0;
  for (const int node : nodes) {
    Cone cone;
    for (const int earlier : window.nodes_before(node)) {
      if (window.pending().contains(earlier)) cone.before |= needs[earlier];
    }
    needs[node] = kOutOfReach;
    if (!fits(cone.before)) continue;
    cone.all = cone.before;
    const Update& update = window.update(node);
    for (const Index direction : update.directions()) {
      const int known = basis.size();
      cone.all |= basis.add(direction);
      if (basis.size() > known && limits_.anchor != nullptr &&
          !limits_.anchor->contains(direction)) {
        strangers_ |= bit(known);
      }
    }
    if (!fits(cone.all)) continue;
    needs[node] = cone.all;
    cone.weight = std::max(update.width, 1);
    cones_.push_back(cone);
  }
}

// Tries each node that could run next.
void Search::expand(const Candidate& from) {
  within_reach_.clear();
  for (const Cone& cone : cones_) {
    if ((cone.all & ~from.mask) != 0 && fits(cone.all | from.mask)) within_reach_.push_back(cone);
  }
  tried_.clear();
  for (const Cone& next : within_reach_) {
    const Index mask = from.mask | next.all;
    if ((next.before & ~from.mask) != 0 || std::ranges::find(tried_, mask) != tried_.end())
      continue;
    tried_.push_back(mask);
    int weight = from.weight;
    for (const Cone& cone : within_reach_) weight += (cone.all & ~mask) == 0 ? cone.weight : 0;

    std::vector<Candidate>& beam = by_size_[std::popcount(mask)];
    const bool full = std::ssize(beam) == limits_.beam;
    if (full && weight <= beam.back().weight) continue;
    if (std::ranges::find(beam, mask, &Candidate::mask) != beam.end()) continue;
    if (full) beam.pop_back();
    beam.insert(std::ranges::upper_bound(beam, weight, std::greater{}, &Candidate::weight),
                {mask, weight});
  }
}

Vectors Search::best_directions(const Window& window, std::span<const int> nodes,
                                const Limits& limits) {
  limits_ = limits;
  Basis basis;
  trace_cones(window, nodes, basis);

  by_size_.resize(std::max<std::size_t>(by_size_.size(), limits.dimensions + 1));
  for (std::vector<Candidate>& beam : by_size_) beam.clear();
  by_size_[0].emplace_back();
  Candidate best;
  for (int size = 0; size <= limits.dimensions; ++size) {
    for (const Candidate& candidate : by_size_[size]) {
      if (candidate.weight > best.weight) best = candidate;
      if (size < limits.dimensions) expand(candidate);
    }
  }
  Vectors directions;
  for (int i = 0; i < basis.size(); ++i) {
    if (flips(best.mask, bit(i))) directions.push_back(basis.vectors()[i]);
  }
  return directions;
}

}  // namespace qstride::schedule
