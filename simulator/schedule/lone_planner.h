// Plans a gate that comes alone. There is nothing to merge, order or fuse then, and setting those
// stages up would take several times as long as the gate does on a small state.
#pragma once

#include <optional>

#include "gates/action.h"
#include "kernels/pass.h"
#include "simulator/schedule/frame.h"
#include "simulator/schedule/placement.h"

namespace qstride::schedule {

// It serves one state, which is not sharded, and keeps its memory and its tile from gate to gate.
class LonePlanner {
 public:
  // Moves `map` past a unitary gate without a slot or a symbol. Returns false, and leaves the gate
  // to a Scheduler, if it would grow the state, or is wide and not a lent matrix on a lone tile.
  bool plan(const Action& action, const PassLimits& limits, QubitMap& map);

  // It has one step, or none if the gate only changes the map.
  const Pass& pass() const { return pass_; }
  const Coefficients& coefficients() const { return coefficients_; }

 private:
  const Positions& open(std::span<const Index> directions, int tile_bits, int live_bits);

  Frame frame_{QubitMap(0)};
  Subspace tile_;
  std::optional<Positions> positions_;
  Pass pass_;
  Coefficients coefficients_;
};

}  // namespace qstride::schedule
