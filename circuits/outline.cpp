#include "circuits/outline.h"

#include <algorithm>
#include <functional>

namespace qstride {

// Visits the ops from the last to the first. Each visit returns whether the op is static.
class Outline::Walk {
 public:
  Walk(const Circuit& circuit, Outline& outline, bool observed)
      : outline_(outline),
        sampled_(circuit.num_qubits(), observed || !outline.writes_clbits_),
        busy_qubits_(circuit.num_qubits()),
        busy_clbits_(circuit.num_clbits()),
        busy_variables_(circuit.variables().size()),
        overwritten_(circuit.num_clbits()) {
    for (index_ = circuit.ops().size(); index_-- > 0;) {
      if (!std::visit(*this, circuit.ops()[index_])) outline.first_dynamic_op_ = index_;
    }
  }

  bool operator()(const GateOp& op) {
    op.for_each_qubit([&](int qubit) { busy_qubits_[qubit] = 1; });
    return true;
  }

  bool operator()(const SymbolicGateOp& op) {
    bool is_static = (*this)(*op.shape);
    for (const Expression& angle : op.angles) is_static &= !read(angle);
    return is_static;
  }

  bool operator()(const BarrierOp& /*op*/) const { return true; }
  bool operator()(const DelayOp& /*op*/) const { return true; }
  bool operator()(const ChannelOp& op) { return use(op.qubits); }

  bool operator()(const ReadoutErrorOp& op) {
    const bool counted = op.variable == kClbits;
    const auto busy = [&](int bit) -> char& {
      return counted ? busy_clbits_[bit] : busy_variables_[op.variable];
    };
    const auto lost =
        std::ranges::count_if(op.clbits, [&](int bit) { return !counted || overwritten_[bit]; });
    if (depth_ > 0 || std::ranges::any_of(op.clbits, busy) ||
        (lost > 0 && lost < std::ssize(op.clbits))) {
      for (const int bit : op.clbits) busy(bit) = 1;
      return false;
    }
    outline_.final_.emplace_back(index_, 0);
    if (lost == 0) outline_.readout_errors_.push_back(index_);
    return true;
  }

  bool operator()(const ResetOp& op) {
    for (std::size_t i = op.qubits.size(); i-- > 0;) {
      const int qubit = op.qubits[i];
      if (depth_ > 0 || busy_qubits_[qubit] != 0 || sampled_[qubit]) {
        busy_qubits_[qubit] = 1;
      } else {
        outline_.final_.emplace_back(index_, i);
      }
    }
    return false;
  }

  bool operator()(const MeasureOp& op) {
    const bool counted = op.variable == kClbits;
    bool all_final = true;
    for (std::size_t i = op.qubits.size(); i-- > 0;) {
      const int qubit = op.qubits[i];
      const int clbit = op.clbits[i];
      const char busy_bit = counted ? busy_clbits_[clbit] : busy_variables_[op.variable];
      if (depth_ > 0 || busy_qubits_[qubit] != 0 || busy_bit != 0) {
        busy_qubits_[qubit] = 1;
        all_final = false;
      } else {
        sampled_[qubit] = true;
        outline_.final_.emplace_back(index_, i);
        if (counted && !overwritten_[clbit]) outline_.sources_[clbit] = qubit;
      }
      if (counted) write(clbit);
    }
    return all_final;
  }

  bool operator()(const AssignOp& op) {
    read(op.value);
    if (op.variable != kClbits) return false;
    for (const int clbit : op.clbits) write(clbit);
    return false;
  }

  bool operator()(const FlowOp& op) {
    read(op.condition);
    if (op.kind == FlowOp::Kind::kEnd) ++depth_;
    if (op.kind == FlowOp::Kind::kIf || op.kind == FlowOp::Kind::kWhile) --depth_;
    return false;
  }

 private:
  bool use(const std::vector<int>& qubits) {
    for (const int qubit : qubits) busy_qubits_[qubit] = 1;
    return false;
  }

  // A shot that skips the block keeps the earlier value, so that must be known by then.
  void write(int clbit) {
    if (depth_ == 0) overwritten_[clbit] = true;
    if (!overwritten_[clbit]) busy_clbits_[clbit] = 1;
  }

  // Returns whether the expression reads any classical storage.
  bool read(const Expression& expression) {
    using Kind = Expression::Node::Kind;
    bool reads = false;
    expression.for_each_leaf([&](const Expression::Node& leaf) {
      reads |= leaf.kind != Kind::kParameter;
      if (leaf.kind == Kind::kVariable) busy_variables_[leaf.index] = 1;
      for (const int clbit : leaf.clbits) busy_clbits_[clbit] = 1;
    });
    return reads;
  }

  Outline& outline_;
  std::size_t index_ = 0;
  int depth_ = 0;
  std::vector<bool> sampled_;  // At the end of the run, as the qubit is after this op.
  // Whether a later op, other than a final one, needs each.
  std::vector<char> busy_qubits_;
  std::vector<char> busy_clbits_;
  std::vector<char> busy_variables_;
  std::vector<bool> overwritten_;  // Later, in every shot.
};

Outline::Outline(const Circuit& circuit, bool observed) : sources_(circuit.num_clbits(), -1) {
  circuit.check_closed();
  writes_clbits_ = std::ranges::any_of(circuit.ops(), [](const Op& op) {
    const auto* measure = std::get_if<MeasureOp>(&op);
    const auto* assign = std::get_if<AssignOp>(&op);
    const auto* error = std::get_if<ReadoutErrorOp>(&op);
    return (measure != nullptr && measure->variable == kClbits) ||
           (error != nullptr && error->variable == kClbits) ||
           (assign != nullptr && assign->variable == kClbits);
  });
  const Walk walk(circuit, *this, observed);
  std::ranges::reverse(readout_errors_);
  if (!writes_clbits_) sources_.clear();
}

bool Outline::is_final(std::size_t op, std::size_t entry) const {
  return std::ranges::binary_search(final_, std::pair(op, entry), std::greater{});
}

}  // namespace qstride
