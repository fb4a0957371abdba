#include "simulator/variational/angles.h"

#include <cmath>
#include <string>

namespace qstride::variational {

Angles::Angles(const Ansatz& ansatz)
    : parameters_(static_cast<int>(ansatz.parameters().size())), nodes_(parameters_) {
  const Classical zeros(ansatz.circuit());
  for (const Op& op : ansatz.circuit().ops()) {
    const auto* gate = std::get_if<SymbolicGateOp>(&op);
    if (gate == nullptr) continue;
    for (const Expression& angle : gate->angles) {
      if (angle.node() != nullptr) add(angle, ansatz, zeros);
    }
  }
}

int Angles::add(const Expression& expression, const Ansatz& ansatz, const Classical& zeros) {
  const Expression::Node* source = expression.node();
  if (const auto found = symbols_.find(source); found != symbols_.end()) return found->second;
  if (source != nullptr && source->kind == Expression::Node::Kind::kParameter) {
    return symbols_[source] = static_cast<int>(ansatz.index_of(source->parameter));
  }
  if (source != nullptr && source->kind == Expression::Node::Kind::kOperation) {
    const int a = add(source->a, ansatz, zeros);
    const int b = add(source->b, ansatz, zeros);
    nodes_.push_back({.kind = Node::Kind::kOperation, .op = source->op, .a = a, .b = b});
  } else {
    nodes_.push_back({.kind = Node::Kind::kConstant, .constant = zeros.evaluate(expression)});
  }
  const int symbol = static_cast<int>(nodes_.size()) - 1;
  if (source != nullptr) symbols_[source] = symbol;
  return symbol;
}

Value Angles::evaluate(int symbol, const ParameterRows& rows, std::size_t row) const {
  const Node& node = nodes_[symbol];
  if (node.kind == Node::Kind::kParameter) return rows.at(row, symbol);
  if (node.kind == Node::Kind::kConstant) return node.constant;
  return compute(node.op, evaluate(node.a, rows, row), evaluate(node.b, rows, row));
}

// Binding the whole circuit meets the same fault, and knows its place.
double Angles::checked_value(int symbol, const ParameterRows& rows, std::size_t row) const {
  try {
    const double value = evaluate(symbol, rows, row).real();
    if (std::isfinite(value)) return value;
    throw InputError("an angle is " + to_string(Value(value)) + ", but must be finite");
  } catch (const InputError&) {
    rows.bound(row);
    throw;
  }
}

}  // namespace qstride::variational
