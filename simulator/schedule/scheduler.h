// Turns gates into passes, one at a time, so that a device can run each while the next is
// planned.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "gates/action.h"
#include "kernels/pass.h"
#include "simulator/schedule/frame.h"
#include "simulator/schedule/merger.h"
#include "simulator/schedule/open_block.h"
#include "simulator/schedule/placement.h"
#include "simulator/schedule/qubit_map.h"
#include "simulator/schedule/recipe.h"
#include "simulator/schedule/stages.h"
#include "simulator/schedule/window.h"

namespace qstride::schedule {

class Scheduler {
 public:
  // Fills in the next gate, or returns false and is not called again.
  using Gates = std::function<bool(Action&)>;

  // `map` has at least the gates' qubits and the limits' tile_bits. A sharded state's passes begin
  // in `stage`, the parities of its addresses that are the rank now.
  Scheduler(Gates gates, const PassLimits& limits, const QubitMap& map,
            std::span<const Parity> stage = {});

  // Plans the next pass, if there is one.
  bool advance();

  const Pass& pass() const { return pass_; }
  const Coefficients& coefficients() const { return coefficients_; }

  // The steps of the pass that hold gates with slots, of which the coefficients have the first
  // matrices. The caller adds patches for the rows that take others.
  std::span<const OpenBlock> open_blocks() const { return open_blocks_; }
  Coefficients& coefficients() { return coefficients_; }

  // For the parts of the coefficients that depend on symbols, by ascending offset.
  std::vector<Recipe>& recipes() { return recipes_; }

  // The share of the gates read that the passes so far cover.
  double progress() const;

  // Once advance() has returned false, the map after all passes.
  QubitMap map() const { return placement_.locate(frame_.map()); }

 private:
  void refill();
  bool all_lowered() { return merger_finished_ && frame_.output().empty(); }
  void choose_next(std::span<const Index> anchor);

  Gates gates_;
  PassLimits limits_;
  int address_bits_;
  std::size_t nodes_read_ = 0;
  bool merger_finished_ = false;
  Action action_;
  Frame frame_;
  Merger merger_;
  Window window_;
  Search search_;
  Placement placement_;
  Stages stages_;
  std::optional<TileChoice> next_;
  Pass pass_;
  Coefficients coefficients_;
  std::vector<OpenBlock> open_blocks_;
  std::vector<Recipe> recipes_;
};

}  // namespace qstride::schedule
