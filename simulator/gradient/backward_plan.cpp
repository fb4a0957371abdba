// Tiles and blocks are chosen as the scheduler chooses them. Within a pass, the probes that are
// ready take turns with the gates that wait for none. No store rearranges, so roots are addresses.
#include "simulator/gradient/backward_plan.h"

#include <algorithm>
#include <utility>

#include "simulator/schedule/fuse.h"
#include "simulator/schedule/tile_choice.h"

namespace qstride::gradient {
namespace {

using schedule::NodeSet;

class BackwardPlanner {
 public:
  BackwardPlanner(Reversal& reversal, const kernels::PassLimits& limits, int address_bits)
      : reversal_(reversal),
        limits_(limits),
        effort_(limits, address_bits),
        placement_(address_bits),
        groups_left_(reversal.groups.size()) {
    limits_.table_selectors = effort_.table_selectors;
  }

  bool is_done() const { return groups_left_ == 0; }

  void plan(variational::PlannedPass& planned, BackwardPlan::Probes& probes) {
    if (window_.half_done()) refill();
    const kernels::Vectors roots = placement_.roots();
    schedule::TileChoice choice = choose_tile(window_, limits_, roots.size(), roots,
                                              std::span(roots).first(limits_.run_bits), search_);
    const schedule::Positions positions = placement_.open(choice.tile, planned.pass);
    std::vector<schedule::OpenBlock> none;
    schedule::StepWriter writer(limits_, positions, planned.pass, planned.start.values, none,
                                planned.recipes);
    std::vector<int>& nodes = choice.nodes;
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

 private:
  bool is_probe(int node) const { return window_.update(node).slot != Action::kNoSlot; }
  const ProbeGroup& group_of(int node) const { return reversal_.groups[window_.update(node).slot]; }

  void refill() {
    window_.forget_done();
    std::deque<schedule::Operation>& operations = reversal_.operations;
    for (; !operations.empty() && window_.has_room(); operations.pop_front()) {
      window_.add(std::move(operations.front()));
    }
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
      for (const kernels::Correlation& correlation : group_of(node).correlations) {
        out.probes.push_back({pass.steps.size(), correlation});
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
  schedule::Effort effort_;
  schedule::Window window_{NodeSet::kCapacity};
  schedule::Search search_;
  schedule::Placement placement_;
  std::size_t groups_left_;
};

}  // namespace

BackwardPlan::BackwardPlan(Reversal reversal, const kernels::PassLimits& planned_for,
                           int address_bits, std::vector<bool> read_symbols,
                           const kernels::Poll& poll)
    : limits(planned_for),
      varying(std::move(read_symbols)),
      readings(std::move(reversal.readings)) {
  BackwardPlanner planner(reversal, limits, address_bits);
  while (!planner.is_done()) {
    if (poll) poll(0);
    planner.plan(passes.emplace_back(), probes.emplace_back());
  }
}

}  // namespace qstride::gradient
