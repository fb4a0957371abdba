// Tiles and blocks are chosen as the scheduler chooses them. Within a pass, the probes that are
// ready take turns with the gates that wait for none.
//
// As gates are undone, psi shrinks to the span of the directions that are left, and lambda matters
// only there. So a pass needs only the tiles that meet this span.
#include "simulator/gradient/backward_plan.h"

#include <algorithm>
#include <utility>
#include <variant>

#include "simulator/schedule/fuse.h"
#include "simulator/schedule/stages.h"

namespace qstride::gradient {
namespace {

using kernels::Index;
using kernels::Subspace;
using kernels::Vectors;
using schedule::NodeSet;

// A pass in terms of roots.
struct Region {
  Vectors positions;  // The root of each bit.
  Subspace needed;
};

class BackwardPlanner {
 public:
  BackwardPlanner(Reversal& reversal, const kernels::PassLimits& limits, int address_bits)
      : reversal_(reversal),
        limits_(limits),
        address_bits_(address_bits),
        effort_(limits, address_bits),
        placement_(address_bits),
        groups_left_(reversal.groups.size()),
        unread_(reversal.spread) {
    limits_.table_selectors = effort_.table_selectors;
    spread_of_last_.push_back(unread_.dimension());
    for (std::size_t i = reversal.operations.size(); i-- > 0;) {
      if (const auto* update = std::get_if<schedule::Update>(&reversal.operations[i])) {
        for (const Index direction : update->directions()) unread_.add(direction);
      }
      spread_of_last_.push_back(unread_.dimension());
    }
    if (!is_done()) choose_next(placement_.lowest_roots(limits_), placement_.roots());
  }

  bool is_done() const { return groups_left_ == 0; }

  Region plan(variational::PlannedPass& planned, BackwardPlan::Probes& probes) {
    kernels::Pass& pass = planned.pass;
    const schedule::Positions positions = placement_.open(next_.tile, pass);
    stages_.mark(placement_.roots(), pass);
    Region region{positions.roots(), spread_};
    for (const Index root : positions.tile()) region.needed.add(root);
    write_steps(positions, planned, probes);
    if (is_done()) return region;
    const bool rearranges = schedule::can_rearrange(pass, limits_, address_bits_);
    choose_next(rearranges ? positions.tile() : placement_.lowest_roots(limits_), positions.tile());
    if (rearranges) placement_.rearrange(positions, next_.tile, pass);
    return region;
  }

 private:
  bool is_probe(int node) const { return window_.update(node).slot != Action::kNoSlot; }
  const ProbeGroup& group_of(int node) const { return reversal_.groups[window_.update(node).slot]; }

  // The tile lies within what psi spans, as far as that and the anchor allow, and else in `spare`.
  void choose_next(std::span<const Index> anchor, std::span<const Index> spare) {
    if (window_.half_done()) refill();
    spread_ = unread_;
    for (const int node : window_.pending_nodes()) {
      for (const Index direction : window_.update(node).directions()) spread_.add(direction);
    }
    Subspace live = spread_;
    for (const Index root : spare) {
      if (live.dimension() < limits_.tile_bits) live.add(root);
    }
    next_ = stages_.choose(window_, limits_, address_bits_, live.rows(), anchor, search_);
  }

  void refill() {
    window_.forget_done();
    std::deque<schedule::Operation>& operations = reversal_.operations;
    for (; !operations.empty() && window_.has_room(); operations.pop_front()) {
      window_.add(std::move(operations.front()));
    }
    unread_.shrink_to(spread_of_last_[operations.size()]);
  }

  void write_steps(const schedule::Positions& positions, variational::PlannedPass& planned,
                   BackwardPlan::Probes& probes) {
    std::vector<schedule::OpenBlock> none;
    schedule::StepWriter writer(limits_, positions, planned.pass, planned.start.values, none,
                                planned.recipes);
    std::vector<int>& nodes = next_.nodes;
    do {
      while (write_probes(nodes, positions, writer, planned.pass, probes)) {
        if (is_done()) return;
      }
      schedule::Fuser fuser(window_, search_, limits_, effort_, positions, writer);
      fuser.write_nodes(gates_before_probes(nodes));
      std::erase_if(nodes, [&](int node) { return !window_.pending().contains(node); });
      if (nodes.empty() && window_.crowded()) fuser.write_loose_phases();
    } while (!nodes.empty());
  }

  // Takes the probes that wait for no node out of `nodes`, and says whether there were any.
  bool write_probes(std::vector<int>& nodes, const schedule::Positions& positions,
                    schedule::StepWriter& writer, const kernels::Pass& pass,
                    BackwardPlan::Probes& out) {
    std::vector<int> ready;
    std::erase_if(nodes, [&](int node) {
      if (!is_probe(node) || any_in(window_.nodes_before(node), window_.pending())) return false;
      ready.push_back(node);
      return true;
    });
    schedule::BlockContents phases;
    for (const int node : ready) {
      for (const int term : window_.terms_before(node)) {
        if (!window_.term_pending(term)) continue;
        window_.finish_term(term);
        phases.leading.push_back(&window_.phase(term));
      }
      window_.finish_node(node);
    }
    if (!phases.leading.empty()) {
      writer.write_block(schedule::BlockSpace(limits_, positions.tile()).axes(), phases);
    }
    std::ranges::stable_sort(ready, {},
                             [&](int node) { return group_of(node).correlations[0].direction; });
    for (const int node : ready) {
      std::size_t sum = group_of(node).first_sum;
      for (const auto& [direction, sign] : group_of(node).correlations) {
        out.probes.push_back({pass.steps.size(),
                              {kernels::combine(pass.tile, positions.direction(direction)),
                               kernels::pull_back(sign, placement_.roots())}});
        out.sums.push_back(sum++);
      }
    }
    groups_left_ -= ready.size();
    return !ready.empty();
  }

  std::vector<int> gates_before_probes(std::span<const int> nodes) const {
    std::vector<int> gates;
    NodeSet waiting = window_.pending();
    for (const int node : nodes) {
      if (is_probe(node) || any_in(window_.nodes_before(node), waiting)) continue;
      gates.push_back(node);
      waiting.erase(node);
    }
    return gates;
  }

  Reversal& reversal_;
  kernels::PassLimits limits_;
  int address_bits_;
  schedule::Effort effort_;
  schedule::Window window_{NodeSet::kCapacity};
  schedule::Search search_;
  schedule::Placement placement_;
  schedule::Stages stages_;
  schedule::TileChoice next_;
  std::size_t groups_left_;
  Subspace spread_;                  // Of psi, before the next pass.
  Subspace unread_;                  // Of psi, once the window is done.
  std::vector<int> spread_of_last_;  // Its dimension, with so many operations unread.
};

// Nothing if all tiles are needed.
std::optional<kernels::TileNumbers> tile_numbers(const Region& region, Index origin,
                                                 int tile_bits) {
  if (region.needed.dimension() == region.positions.size()) return std::nullopt;
  const kernels::Basis positions(region.positions);
  const auto number_of = [&](Index root) { return positions.expand(root).selection >> tile_bits; };
  Subspace numbers;
  for (const Index root : region.needed.rows()) numbers.add(number_of(root));
  return kernels::TileNumbers{numbers.reduce(number_of(origin)), numbers.reduced_rows()};
}

// Each pass writes a block.
std::vector<kernels::SumPlace> places_of_sums(const BackwardPlan& plan) {
  std::vector<kernels::SumPlace> places(plan.readings.sums);
  std::uint32_t first = 0;
  for (const BackwardPlan::Probes& pass : plan.probes) {
    const auto width = static_cast<std::uint32_t>(pass.sums.size());
    for (std::uint32_t i = 0; i < width; ++i) places[pass.sums[i]] = {first, width, i};
    first += width;
  }
  return places;
}

}  // namespace

BackwardPlan::BackwardPlan(Reversal reversal, const kernels::PassLimits& planned_for,
                           int address_bits, std::vector<bool> read_symbols,
                           const kernels::Poll& poll)
    : limits(planned_for),
      varying(std::move(read_symbols)),
      readings(std::move(reversal.readings)) {
  BackwardPlanner planner(reversal, limits, address_bits);
  std::vector<Region> regions;
  while (!planner.is_done()) {
    if (poll) poll(0);
    regions.push_back(planner.plan(passes.emplace_back(), probes.emplace_back()));
  }
  // A tile that is left out is not rearranged either, so no later pass may read it.
  for (std::size_t k = regions.size(); k-- > 0;) {
    passes[k].pass.needed = tile_numbers(regions[k], reversal.origin, limits.tile_bits);
    if (k == 0) break;
    for (const Index root : regions[k].needed.rows()) regions[k - 1].needed.add(root);
  }
  reader = {readings, places_of_sums(*this), varying.size()};
}

}  // namespace qstride::gradient
