#include "circuits/classical/classical.h"

#include <array>
#include <bit>

#include "circuits/rules.h"
#include "gates/spelling.h"

namespace qstride {
namespace {

using Kind = Expression::Node::Kind;

Value converted(Value value, const Variable& variable) {
  if (variable.type == Variable::Type::kFloat) return value.real();
  const Operator wrap = variable.type == Variable::Type::kInt ? Operator::kInt : Operator::kUint;
  return compute(wrap, value, variable.width);
}

}  // namespace

Classical::Classical(const Circuit& circuit)
    : first_variable_((circuit.num_clbits() + kWordBits - 1) / kWordBits),
      words_(first_variable_ + circuit.variables().size()) {}

void Classical::set_bit(int bit, bool value, int variable) {
  std::uint64_t& word = words_[variable == kClbits ? bit / kWordBits : first_variable_ + variable];
  const std::uint64_t mask = std::uint64_t{1} << bit % kWordBits;
  word = value ? word | mask : word & ~mask;
}

std::size_t Classical::read(const ReadoutErrorOp& op) const {
  std::size_t value = 0;
  for (std::size_t i = 0; i < op.clbits.size(); ++i) {
    const int bit = op.clbits[i];
    const std::size_t word =
        op.variable == kClbits ? bit / kWordBits : first_variable_ + op.variable;
    value |= (words_[word] >> bit % kWordBits & 1) << i;
  }
  return value;
}

void Classical::record(const ReadoutErrorOp& op, std::size_t value) {
  for (std::size_t i = 0; i < op.clbits.size(); ++i) {
    set_bit(op.clbits[i], (value >> i & 1) != 0, op.variable);
  }
}

Value Classical::evaluate(const Expression& expression, const Parameters& values) const {
  const Expression::Node* node = expression.node();
  if (node == nullptr) return *expression.constant();
  if (node->kind == Kind::kParameter) {
    const auto found = values.find(node->parameter);
    if (found != values.end()) return found->second;
    throw InputError("the parameter " + quote(node->parameter) + " has no value; give one");
  }
  if (node->kind == Kind::kVariable) {
    const std::uint64_t word = words_[first_variable_ + node->index];
    return node->is_real ? Value(std::bit_cast<double>(word)) : converted(word, node->variable);
  }
  if (node->kind == Kind::kBits) {
    std::uint64_t word = 0;
    for (std::size_t i = 0; i < node->clbits.size(); ++i) {
      if (bit(node->clbits[i])) word |= std::uint64_t{1} << i;
    }
    return word;
  }
  const Value a = evaluate(node->a, values);
  if (node->op == Operator::kAnd && !a.is_true()) return false;
  if (node->op == Operator::kOr && a.is_true()) return true;
  return compute(node->op, a, evaluate(node->b, values));
}

void Classical::assign(const AssignOp& op, std::span<const Variable> variables,
                       const Parameters& values) {
  const Value value = evaluate(op.value, values);
  if (op.clbits.empty()) {
    // Bits beyond the width stay 0, so that equal values are equal words.
    const Variable& variable = variables[op.variable];
    words_[first_variable_ + op.variable] =
        converted(value, variable).word() & ~std::uint64_t{0} >> (kWordBits - variable.width);
  }
  for (std::size_t i = 0; i < op.clbits.size(); ++i) {
    set_bit(op.clbits[i], (value.word() >> i & 1) != 0, op.variable);
  }
}

void describe(const SymbolicGateOp& op, const Classical& classical, const Parameters& values,
              Action& action) {
  const Gate& gate = op.shape->gate();
  std::array<double, kMaxGateParams> angles{};
  for (std::size_t i = 0; i < op.angles.size(); ++i) {
    angles[i] = classical.evaluate(op.angles[i], values).real();
  }
  check_params(gate.params, std::span(angles).first(op.angles.size()));
  describe(*op.shape, action);
  if (gate.kind == Action::Kind::kPauli) {
    action.angle = angles[0];
  } else {
    gate.fill(angles, action.numbers);
  }
}

}  // namespace qstride
