#include "simulator/schedule/tile_choice.h"

#include <algorithm>

#include "simulator/schedule/effort.h"
#include "simulator/schedule/growth.h"

namespace qstride::schedule {

namespace {

// Bounds the memory that the matrices of a pass take on their way to the device.
constexpr std::size_t kMaxNumbersPerPass = std::size_t{1} << 19;

// With fewer nodes than this, a pass over half the state saves less than it costs.
constexpr int kNodesWorthAPass = 8;

// The nodes that can run, in order, if `admit` accepts their directions.
template <class Admit>
std::vector<int> runnable(const Window& window, std::span<const int> nodes, Admit admit) {
  std::vector<int> chosen;
  NodeSet waiting = window.pending();
  std::size_t numbers = 0;
  for (const int node : nodes) {
    const Update& update = window.update(node);
    if (any_in(window.nodes_before(node), waiting) || !admit(update.directions())) continue;
    chosen.push_back(node);
    waiting.erase(node);
    numbers += update.count_numbers();
    if (numbers > kMaxNumbersPerPass) break;
  }
  return chosen;
}

void fill(Subspace& tile, std::span<const Index> directions, int dimension) {
  for (const Index direction : directions) {
    if (tile.dimension() < dimension) tile.add(direction);
  }
}

// The directions that serve the most nodes, with room left for the anchor.
Subspace useful_directions(const Window& window, std::span<const int> nodes,
                           const PassLimits& limits, const Subspace& anchor, int beam,
                           Search& search) {
  const int strangers = limits.tile_bits - (anchor.dimension() == 0 ? 0 : limits.run_bits);
  Subspace tile(
      search.best_directions(window, nodes, {limits.tile_bits, beam, &anchor, strangers}));

  // The search counts dimensions generously; this hands out any that are left.
  Subspace joined = anchor;
  fill(joined, tile.rows(), kMaxIndexBits);
  const auto admit = [&](std::span<const Index> directions) {
    const int before = tile.dimension();
    const int joined_before = joined.dimension();
    for (const Index direction : directions) {
      if (tile.add(direction)) joined.add(direction);
    }
    if (tile.dimension() <= limits.tile_bits &&
        joined.dimension() - anchor.dimension() <= strangers) {
      return true;
    }
    tile.shrink_to(before);
    joined.shrink_to(joined_before);
    return false;
  };
  if (runnable(window, nodes, admit).empty() && !nodes.empty()) {
    return Subspace(window.update(nodes[0]).directions());
  }
  return tile;
}

}  // namespace

std::vector<int> nodes_in_stage(const Window& window, std::span<const Parity> stage) {
  if (stage.empty()) return window.pending_nodes();
  return runnable(window, window.pending_nodes(), [&](std::span<const Index> directions) {
    return std::ranges::all_of(directions, [&](Index d) { return flips(stage, d) == 0; });
  });
}

Vectors within_stage(std::span<const Index> directions, std::span<const Parity> stage) {
  Vectors within;
  within.append(directions);
  for (const Parity parity : stage) keep_constant(within, parity);
  return within;
}

TileChoice choose_tile(const Window& window, const PassLimits& limits, int address_bits,
                       const Vectors& live, std::span<const Index> anchor, Search& search,
                       std::span<const Parity> stage) {
  const std::vector<int> pending = nodes_in_stage(window, stage);
  const Vectors local_anchor = within_stage(anchor, stage);
  TileChoice choice;
  if (address_bits > limits.tile_bits) {
    std::vector<int> nodes = pending;
    const int small_bits = std::max(limits.tile_bits, limits.break_even_bits - 1);
    if (live.size() < address_bits && address_bits > small_bits) {
      postpone_growth(window, Subspace(live), small_bits, kNodesWorthAPass, nodes);
    }
    const Effort effort(limits, std::min(address_bits, live.size() + 1));
    choice.tile =
        useful_directions(window, nodes, limits, Subspace(local_anchor), effort.tile_beam, search);
  }
  fill(choice.tile, local_anchor, limits.tile_bits);
  fill(choice.tile, within_stage(live, stage), limits.tile_bits);
  fill(choice.tile, within_stage(unit_vectors(address_bits), stage), limits.tile_bits);
  choice.nodes = runnable(window, pending, [&](std::span<const Index> directions) {
    return std::ranges::all_of(directions, [&](Index d) { return choice.tile.contains(d); });
  });
  return choice;
}

}  // namespace qstride::schedule
