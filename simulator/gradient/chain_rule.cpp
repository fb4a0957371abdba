#include "simulator/gradient/chain_rule.h"

#include <array>
#include <cmath>
#include <limits>

#include "gates/spelling.h"
#include "simulator/variational/plan.h"

namespace qstride::gradient {
namespace {

using Node = variational::Angles::Node;

// The derivatives of y = op(a, b) by a and by b.
// clang-format off
std::array<double, 2> slopes_of(Operator op, double a, double b, double y) {
  using enum Operator;
  switch (op) {
    case kAdd: return {1, 1};
    case kSubtract: return {1, -1};
    case kMultiply: return {b, a};
    case kDivide: return {1 / b, -y / b};
    case kRemainder: return {1, std::round((y - a) / b)};
    case kPower: return {b == 0 ? 0 : b * std::pow(a, b - 1), y == 0 ? 0 : y * std::log(a)};
    case kNegate: return {-1, 0};
    case kAbs: return {a == 0 ? 0 : std::copysign(1.0, a), 0};
    case kFloat: return {1, 0};
    case kSin: return {std::cos(a), 0};
    case kCos: return {-std::sin(a), 0};
    case kTan: return {1 + y * y, 0};
    case kArcsin: return {1 / std::sqrt((1 - a) * (1 + a)), 0};
    case kArccos: return {-1 / std::sqrt((1 - a) * (1 + a)), 0};
    case kArctan: return {1 / (1 + a * a), 0};
    case kExp: return {y, 0};
    case kLog: return {1 / a, 0};
    case kSqrt: return {0.5 / y, 0};
    default: return {0, 0};
  }
}
// clang-format on

// A fault that matters stops the run. Any other lies in an operand that the run never reads.
Value value_or_nan(Operator op, Value a, Value b) {
  try {
    return compute(op, a, b);
  } catch (const InputError&) {
    return std::numeric_limits<double>::quiet_NaN();
  }
}

}  // namespace

bool is_smooth(Operator op) {
  using enum OperatorInfo::Typing;
  const OperatorInfo::Typing typing = info_of(op).typing;
  return (typing == kToReal || typing == kWidest) && op != Operator::kFloor &&
         op != Operator::kCeiling;
}

ChainRule::ChainRule(const Ansatz& ansatz, std::span<const std::string> parameters)
    : ansatz_(ansatz) {
  const std::vector<Node>& nodes = ansatz.planner().angles().nodes();
  varying_.resize(nodes.size());
  for (const std::string& name : parameters) {
    const std::size_t symbol = parameters_.emplace_back(ansatz.index_of(name));
    if (varying_[symbol]) throw InputError("the parameter " + quote(name) + " is listed twice");
    varying_[symbol] = true;
  }
  for (std::size_t symbol = ansatz.parameters().size(); symbol < nodes.size(); ++symbol) {
    const Node& node = nodes[symbol];
    varying_[symbol] = node.kind == Node::Kind::kOperation && is_smooth(node.op) &&
                       (varying_[node.a] || varying_[node.b]);
  }
}

void ChainRule::pull_back(const ParameterRows& rows, std::size_t row, std::span<double> by_symbol,
                          std::span<double> by_parameter) const {
  const std::vector<Node>& nodes = ansatz_.planner().angles().nodes();
  const std::size_t first = ansatz_.parameters().size();
  std::vector<Value> values(nodes.size() > first ? nodes.size() : 0);
  for (std::size_t symbol = 0; symbol < values.size(); ++symbol) {
    const Node& node = nodes[symbol];
    values[symbol] = symbol < first ? Value(rows.at(row, symbol))
                     : node.kind == Node::Kind::kConstant
                         ? node.constant
                         : value_or_nan(node.op, values[node.a], values[node.b]);
  }
  for (std::size_t symbol = nodes.size(); symbol-- > first;) {
    if (!varying_[symbol] || by_symbol[symbol] == 0) continue;
    const Node& node = nodes[symbol];
    const auto [by_a, by_b] =
        slopes_of(node.op, values[node.a].real(), values[node.b].real(), values[symbol].real());
    by_symbol[node.a] += by_a * by_symbol[symbol];
    by_symbol[node.b] += by_b * by_symbol[symbol];
  }
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    by_parameter[i] = by_symbol[parameters_[i]];
    if (std::isfinite(by_parameter[i])) continue;
    throw InputError((rows.size() > 1 ? "row " + std::to_string(row) + ": " : "") +
                     "an angle has no finite derivative by the parameter " +
                     quote(ansatz_.parameters()[parameters_[i]]) + " at " +
                     to_string(Value(rows.at(row, parameters_[i]))) +
                     "; give it another value, or leave it out of the gradient");
  }
}

}  // namespace qstride::gradient
