#include "simulator/schedule/scheduler.h"

#include <algorithm>
#include <utility>
#include <variant>

#include "simulator/schedule/effort.h"
#include "simulator/schedule/fuse.h"
#include "simulator/schedule/step_writer.h"

namespace qstride::schedule {
namespace {

// A pass with one node and no more phases than this is a lone gate, which is best left narrow.
constexpr int kLonePhases = 4;

}  // namespace

Scheduler::Scheduler(Gates gates, const PassLimits& limits, const QubitMap& map,
                     std::span<const Parity> stage)
    : gates_(std::move(gates)),
      limits_(limits),
      address_bits_(map.size()),
      frame_(map),
      merger_(frame_, Effort(limits, map.size()).schmidt_forms),
      window_(Effort(limits, map.size()).window),
      placement_(map.live_bits),
      stages_(stage) {
  choose_next(placement_.lowest_roots(limits_));
}

bool Scheduler::advance() {
  if (!next_) return false;
  pass_.steps.clear();
  coefficients_.values.clear();
  coefficients_.patches.clear();
  coefficients_.patch_values.clear();
  open_blocks_.clear();
  recipes_.clear();
  // Growing by doubling would touch twice the fresh pages, which shows in a small circuit's time.
  const std::size_t likely_steps = next_->nodes.size() / 2 + 1;
  pass_.steps.reserve(likely_steps);
  coefficients_.values.reserve(likely_steps << 2 * limits_.block_width);
  const Positions positions = placement_.open(next_->tile, pass_);
  stages_.mark(placement_.roots(), pass_);
  pass_.unitary = frame_.unitary();
  pass_.bounded = true;

  const Effort effort(limits_, pass_.address_bits);
  PassLimits limits = limits_;
  limits.table_selectors = effort.table_selectors;
  if (next_->nodes.size() <= 1 && window_.pending_terms() <= kLonePhases) limits.pad_blocks = false;
  StepWriter writer(limits, positions, pass_, coefficients_.values, open_blocks_, recipes_);
  Fuser fuser(window_, search_, limits, effort, positions, writer);
  fuser.write_nodes(std::move(next_->nodes));
  if (window_.crowded() || (all_lowered() && window_.pending().size() == 0)) {
    fuser.write_loose_phases();
  }

  const bool rearranges = can_rearrange(pass_, limits_, address_bits_);
  choose_next(rearranges ? positions.tile() : placement_.lowest_roots(limits_));
  if (next_ && rearranges) placement_.rearrange(positions, next_->tile, pass_);
  return true;
}

double Scheduler::progress() const {
  if (!next_ || nodes_read_ == 0) return 1;
  return 1 - window_.pending().size() / static_cast<double>(nodes_read_);
}

void Scheduler::choose_next(std::span<const Index> anchor) {
  if (!all_lowered() && window_.half_done()) refill();
  const bool written = !placement_.roots().empty();
  if (written && all_lowered() && window_.pending().size() == 0 && window_.pending_terms() == 0) {
    next_.reset();
  } else {
    next_ = stages_.choose(window_, limits_, address_bits_, placement_.roots(), anchor, search_);
  }
}

void Scheduler::refill() {
  window_.forget_done();
  std::deque<Operation>& lowered = frame_.output();
  while (!all_lowered()) {
    if (!lowered.empty()) {
      if (!window_.has_room()) return;
      if (std::holds_alternative<Update>(lowered.front())) ++nodes_read_;
      window_.add(std::move(lowered.front()));
      lowered.pop_front();
    } else if (gates_(action_)) {
      if (!std::exchange(action_.unitary, true)) frame_.allow_any_matrix();
      merger_.apply(action_);
      action_.slot = Action::kNoSlot;
      action_.symbol = Action::kNoSymbol;
    } else {
      merger_.finish();
      merger_finished_ = true;
    }
  }
}

}  // namespace qstride::schedule
