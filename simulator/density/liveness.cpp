#include "simulator/density/liveness.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <span>
#include <variant>

namespace qstride::density {

// Visits the ops from the last to the first, again and again until no loop brings anything new.
class Liveness::Sweep {
 public:
  Sweep(Liveness& result, const Outline& outline, Goal goal)
      : result_(result), outline_(outline), clbits_(result.circuit_.num_clbits()) {
    const std::vector<Op>& ops = result.circuit_.ops();
    live_.resize((clbits_ + result.circuit_.variables().size()) / kWordBits + 1);
    for (const Op& op : ops) {
      if (const auto* flow = std::get_if<FlowOp>(&op)) at_targets_[flow->target] = live_;
    }
    for (int clbit = 0; clbit < clbits_ && goal == Goal::kShots; ++clbit) set(clbit, true);
    const Set at_end = live_;
    for (bool grew = true; grew;) {
      live_ = at_end;
      grew = false;
      for (index_ = ops.size() + 1; index_-- > 0;) {
        if (index_ < ops.size()) std::visit(*this, ops[index_]);
        result.quiet_[index_] = std::ranges::all_of(live_, std::logical_not{});
        if (const auto found = at_targets_.find(index_); found != at_targets_.end()) {
          grew |= std::exchange(found->second, live_) != live_;
        }
      }
    }
  }

  void operator()(const auto& /*op*/) const {}

  void operator()(const SymbolicGateOp& op) {
    for (const Expression& angle : op.angles) read(angle);
  }

  void operator()(const MeasureOp& op) {
    for (std::size_t entry = op.qubits.size(); entry-- > 0;) {
      const int written = place(op.variable, op.clbits[entry]);
      if (has(written) && !outline_.is_final(index_, entry)) {
        result_.splits_[{index_, entry}] = live_;
      }
      if (op.variable == kClbits) set(written, false);
    }
  }

  void operator()(const ReadoutErrorOp& op) {
    const auto matters = [&](int bit) { return has(place(op.variable, bit)); };
    if (outline_.is_final(index_, 0) || std::ranges::none_of(op.clbits, matters)) return;
    result_.splits_[{index_, 0}] = live_;
    for (const int bit : op.clbits) set(place(op.variable, bit), true);
  }

  void operator()(const AssignOp& op) {
    if (op.variable == kClbits) {
      for (const int clbit : op.clbits) set(clbit, false);
    } else if (op.clbits.empty()) {
      set(place(op.variable, 0), false);
    }
    read(op.value);
  }

  void operator()(const FlowOp& op) {
    const Set& there = at_targets_[op.target];
    const Value* always = op.condition.constant();
    if (always != nullptr && !always->is_true()) live_ = there;
    std::ranges::transform(live_, there, live_.begin(), std::bit_or{});
    read(op.condition);
  }

 private:
  int place(int variable, int bit) const { return variable == kClbits ? bit : clbits_ + variable; }
  bool has(int place) const { return (live_[place / kWordBits] >> place % kWordBits & 1) != 0; }

  void set(int place, bool value) {
    if (has(place) != value) live_[place / kWordBits] ^= std::uint64_t{1} << place % kWordBits;
  }

  void read(const Expression& expression) {
    expression.for_each_leaf([&](const Expression::Node& leaf) {
      if (leaf.kind == Expression::Node::Kind::kVariable) set(place(leaf.index, 0), true);
      for (const int clbit : leaf.clbits) set(clbit, true);
    });
  }

  Liveness& result_;
  const Outline& outline_;
  const int clbits_;
  std::size_t index_ = 0;
  Set live_;
  std::map<std::size_t, Set> at_targets_;  // Of jumps.
};

Liveness::Liveness(const Circuit& circuit, const Outline& outline, Goal goal)
    : circuit_(circuit), quiet_(circuit.ops().size() + 1) {
  const Sweep sweep(*this, outline, goal);
}

std::size_t Liveness::most_live() const {
  std::size_t most = 0;
  for (const auto& [place, live] : splits_) {
    std::size_t count = 0;
    for (const std::uint64_t word : live) count += std::popcount(word);
    most = std::max(most, count);
  }
  return most;
}

std::vector<std::uint64_t> Liveness::key(std::size_t op, std::size_t entry,
                                         const Classical& classical) const {
  const Set& live = splits_.at({op, entry});
  std::vector<std::uint64_t> values;
  for (int first = 0; std::uint64_t word : live) {
    for (; word != 0; word &= word - 1) {
      const int place = first + std::countr_zero(word);
      const int variable = place - circuit_.num_clbits();
      values.push_back(variable < 0 ? std::uint64_t{classical.bit(place)}
                                    : classical.evaluate(circuit_.read_variable(variable)).word());
    }
    first += kWordBits;
  }
  return values;
}

}  // namespace qstride::density
