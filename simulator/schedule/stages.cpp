#include "simulator/schedule/stages.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>
#include <vector>

namespace qstride::schedule {
namespace {

constexpr std::size_t kStageBeam = 64;

// A stage ends before its last pass if that would run less than this share of the nodes that the
// next stage's first could, or only a part of those nodes, and if the next stage then loses no more
// than this share of its own.
constexpr double kThinPass = 0.75;
constexpr double kLossWorthAPass = 0.1;

// Finds the parities that hold up the fewest nodes. They are coordinates in a basis of the earliest
// nodes' own directions, and a beam search adds one at a time.
class StageSearch {
 public:
  // `nodes` are those that fit the stage so far, and wait for no others. The first of them will
  // still fit, and so will as much of `run` as leaves room.
  StageSearch(const Window& window, std::span<const int> nodes, const Vectors& live,
              std::span<const Index> run, int address_bits, int local_bits)
      : live_(live) {
    if (!nodes.empty()) basis_ = Basis(window.update(nodes[0]).directions());
    for (const Index direction : run) {
      if (basis_.size() < local_bits) basis_.add(direction);
    }
    first_free_ = basis_.size();
    std::array<Index, NodeSet::kCapacity> needs{};
    for (const int node : nodes) {
      Index mask = 0;
      for (const int earlier : window.nodes_before(node)) mask |= needs[earlier];
      for (const Index direction : window.update(node).directions()) mask |= basis_.add(direction);
      needs[node] = mask;
      for (; mask != 0; mask &= mask - 1) held_up_[std::countr_zero(mask)].insert(node);
    }
    for (const Index root : live) basis_.add(root);
    Vectors coordinates;
    for (int root = 0; root < address_bits; ++root) coordinates.push_back(basis_.add(bit(root)));
    for (int c = 0; c < address_bits; ++c) parities_.push_back(flips(coordinates, bit(c)));
  }

  // Adds parities until `stage` has `count`, or none is left. Returns the nodes that they hold up.
  int extend(Vectors& stage, int count) const {
    std::vector<Choice> beam(1);
    for (const Parity parity : stage) beam[0].over_live.add(flips(live_, parity));
    for (int size = stage.size(); size < count; ++size) {
      std::vector<Choice> wider;
      for (const Choice& choice : beam) widen(choice, wider);
      if (wider.empty()) break;
      beam = std::move(wider);
    }
    for (Index rest = beam[0].coordinates; rest != 0; rest &= rest - 1) {
      stage.push_back(parities_[std::countr_zero(rest)]);
    }
    return beam[0].cost;
  }

 private:
  struct Choice {
    Index coordinates = 0;
    NodeSet held_up;
    int cost = 0;
    Subspace over_live;  // Unless they are independent there, some ranks hold only zeros.
  };

  // Of equals it prefers the last, since those of no node are high addresses, sent in long runs.
  void widen(const Choice& from, std::vector<Choice>& beam) const {
    for (int c = parities_.size() - 1; c >= first_free_; --c) {
      NodeSet held_up = from.held_up;
      held_up |= held_up_[c];
      const int cost = held_up.size();
      const Index coordinates = from.coordinates | bit(c);
      if ((beam.size() == kStageBeam && cost >= beam.back().cost) ||
          std::ranges::find(beam, coordinates, &Choice::coordinates) != beam.end()) {
        continue;
      }
      Choice choice{coordinates, held_up, cost, from.over_live};
      if (!choice.over_live.add(flips(live_, parities_[c]))) continue;
      if (beam.size() == kStageBeam) beam.pop_back();
      beam.insert(std::ranges::upper_bound(beam, cost, {}, &Choice::cost), choice);
    }
  }

  const Vectors& live_;
  Basis basis_;
  int first_free_ = 0;
  Vectors parities_;                            // Of each coordinate,
  std::array<NodeSet, kMaxIndexBits> held_up_;  // and the nodes that wait for its direction.
};

}  // namespace

TileChoice Stages::choose(const Window& window, const PassLimits& limits, int address_bits,
                          const Vectors& live, std::span<const Index> anchor, Search& search) {
  const auto tile = [&](const Vectors& stage) {
    return choose_tile(window, limits, address_bits, live, anchor, search, stage);
  };
  if (limits.rank_bits == 0) return tile(parities_);

  // A large anchor has a run's worth of directions in any stage.
  const int run_bits = std::min(limits.run_bits, static_cast<int>(anchor.size()));
  const auto run = anchor.first(std::ssize(anchor) - limits.rank_bits < run_bits ? run_bits : 0);
  const auto extend = [&](Vectors& stage, std::span<const int> nodes, int count) {
    return StageSearch(window, nodes, live, run, address_bits, address_bits - count)
        .extend(stage, count);
  };
  const std::vector<int> pending = window.pending_nodes();
  const std::vector<int> left = nodes_in_stage(window, parities_);
  const bool is_stuck =
      within_stage(anchor, parities_).size() < run_bits || (left.empty() && !pending.empty());
  TileChoice choice = is_stuck ? TileChoice() : tile(parities_);
  if (is_stuck || (!parities_.empty() && choice.nodes == left && left != pending)) {
    Vectors next;
    const int held_up = extend(next, pending, parities_.size());
    TileChoice first = tile(next);
    const auto spares_a_pass = [&] {
      const bool is_thin =
          static_cast<double>(left.size()) < kThinPass * static_cast<double>(first.nodes.size());
      const bool is_outdone = first.nodes != left && std::ranges::includes(first.nodes, left);
      if (!is_thin && !is_outdone) return false;
      std::vector<int> rest;
      std::ranges::set_difference(pending, left, std::back_inserter(rest));
      Vectors later;
      const int least = extend(later, rest, parities_.size());
      const auto served = static_cast<double>(least == 0 ? 0 : std::ssize(rest) - least);
      return held_up - least <= kLossWorthAPass * served;
    };
    if (is_stuck || spares_a_pass()) {
      parities_ = next;
      choice = std::move(first);
    }
  }
  // Copies of a small state part ways as it grows, and that sends nothing.
  while (true) {
    Subspace grown(live);
    for (const Index direction : choice.tile.rows()) grown.add(direction);
    const int before = parities_.size();
    if (const int count = limits.split_bits(grown.dimension()); count > before) {
      extend(parities_, nodes_in_stage(window, parities_), count);
    }
    if (parities_.size() == before) return choice;
    choice = tile(parities_);
  }
}

void Stages::mark(const Vectors& live, Pass& pass) const {
  pass.stage.clear();
  for (const Parity parity : parities_) pass.stage.push_back(flips(live, parity));
}

}  // namespace qstride::schedule
