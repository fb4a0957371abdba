#include "simulator/schedule/lone_planner.h"

#include <algorithm>
#include <variant>
#include <vector>

#include "simulator/schedule/step_writer.h"

namespace qstride::schedule {

bool LonePlanner::plan(const Action& action, const PassLimits& limits, QubitMap& map) {
  // A wide gate would leave a tile with short runs to the gates after it, unless there is just one.
  const bool is_wide = action.kind == Action::Kind::kMatrix && action.targets.size() > 2;
  if (map.live_bits == 0 ||
      (is_wide && (action.lent.empty() || map.live_bits > limits.tile_bits))) {
    return false;
  }
  const Update* const update = frame_.lower_alone(map, action);
  pass_.steps.clear();
  if (update != nullptr) {
    const auto is_new = [&](Index direction) { return direction >= bit(map.live_bits); };
    if (std::ranges::any_of(update->directions(), is_new)) return false;
    coefficients_.values.clear();
    std::vector<OpenBlock> no_blocks;
    std::vector<Recipe> no_recipes;
    StepWriter(limits, open(update->directions(), limits.tile_bits, map.live_bits), pass_,
               coefficients_.values, no_blocks, no_recipes)
        .write_alone(*update);
  }
  map = frame_.map();
  return true;
}

// Nothing grows and nothing is rearranged, so roots are addresses.
const Positions& LonePlanner::open(std::span<const Index> directions, int tile_bits,
                                   int live_bits) {
  const auto fits = [&](Index direction) { return tile_.contains(direction); };
  if (positions_ && pass_.live_bits == live_bits && std::ranges::all_of(directions, fits)) {
    return *positions_;
  }
  tile_ = Subspace(directions);
  for (int b = 0; tile_.dimension() < tile_bits; ++b) tile_.add(bit(b));
  return positions_.emplace(Placement(live_bits).open(tile_, pass_));
}

}  // namespace qstride::schedule
