#include "simulator/schedule/block.h"

#include <algorithm>

namespace qstride::schedule {

namespace {

// How many independent parities vary along the directions.
int rank_along(const Subspace& parities, std::span<const Index> directions) {
  Subspace seen;
  for (const Parity parity : parities.rows()) seen.add(flips(directions, parity));
  return seen.dimension();
}

}  // namespace

bool BlockSpace::try_add(std::span<const Index> directions, std::span<const Parity> parities,
                         int selectors) {
  const int width = directions_.dimension();
  const int rank = parities_.dimension();
  for (const Index direction : directions) directions_.add(direction);
  if (directions_.dimension() <= limits_.block_width) {
    for (const Parity parity : parities) parities_.add(parity & ~kNegated);
    if ((directions_.dimension() == width && parities_.dimension() == rank) ||
        within_limits(selectors)) {
      for (const Parity parity : parities) watched_ |= parity;
      return true;
    }
  }
  directions_.shrink_to(width);
  parities_.shrink_to(rank);
  return false;
}

bool BlockSpace::within_limits(int selectors) const {
  if (parities_.dimension() > limits_.block_width + selectors) return false;
  const int coordinates = rank_along(parities_, directions_.rows());
  if (parities_.dimension() - coordinates <= std::min(selectors, limits_.tile_selectors)) {
    return true;
  }
  // Padding turns selectors that vary within the tile into coordinates.
  const int in_tile = rank_along(parities_, tile_);
  const int padding = limits_.pad_blocks ? limits_.block_width - directions_.dimension() : 0;
  const int absorbed = std::min(in_tile, coordinates + padding);
  return parities_.dimension() - absorbed <= selectors &&
         in_tile - absorbed <= limits_.tile_selectors;
}

bool BlockSpace::has_room_for(std::span<const Index> directions) const {
  return directions_.dimension() < limits_.block_width ||
         std::ranges::all_of(directions, [&](Index d) { return directions_.contains(d); });
}

Parity BlockSpace::Axes::across(Parity parity) const {
  return (parity & ~kNegated) ^ combine(coordinates, flips(directions.vectors(), parity));
}

BlockSpace::Axes BlockSpace::axes() const {
  Axes axes;
  for (const Index direction : directions_.rows()) axes.directions.add(direction);
  const auto has_room = [&] {
    return limits_.pad_blocks && axes.directions.size() < limits_.block_width;
  };
  if (has_room()) {
    Subspace seen;
    for (const Index direction : directions_.rows()) seen.add(flips(parities_.rows(), direction));
    for (const Index direction : tile_) {
      if (has_room() && seen.add(flips(parities_.rows(), direction)))
        axes.directions.add(direction);
    }
    for (int cell = 0; has_room(); ++cell) axes.directions.add(tile_[cell]);
  }

  // Coordinates are sums of the parities that are read anyway, where those suffice.
  const Vectors& directions = axes.directions.vectors();
  Vectors candidates;
  Basis effects;
  const auto consider = [&](Parity parity) {
    effects.add(flips(directions, parity));
    if (effects.size() > candidates.size()) candidates.push_back(parity);
  };
  for (const Parity parity : parities_.rows()) consider(parity);
  for (int root = 0; candidates.size() < directions.size(); ++root) consider(bit(root));
  for (int i = 0; i < directions.size(); ++i) {
    axes.coordinates.push_back(combine(candidates, effects.expand(bit(i)).selection));
  }
  for (const Parity parity : parities_.rows()) axes.selectors.add(axes.across(parity));
  return axes;
}

}  // namespace qstride::schedule
