#include "circuits/formats/qasm_writer/expressions.h"

#include <bit>

#include "gates/spelling.h"

namespace qstride::formats {
namespace {

using enum Operator;
using Node = Expression::Node;

// `abs` writes its operand twice, so nesting it doubles the text.
constexpr std::size_t kLongestText = std::size_t{1} << 26;

bool is_comparison(Operator op) { return op >= kEqual && op <= kGreaterEqual; }

const Node* node_of(const Expression& expression, Node::Kind kind) {
  const Node* node = expression.node();
  return node != nullptr && node->kind == kind ? node : nullptr;
}

std::string bits_number(const std::vector<int>& clbits, const QasmNames& names) {
  const std::string array = clbits.size() == 1 ? names.bit(clbits[0]) : names.bits(clbits);
  if (!array.empty()) return "uint[" + std::to_string(clbits.size()) + "](" + array + ')';
  std::string text;
  for (std::size_t i = 0; i < clbits.size(); ++i) {
    text += i == 0 ? "(" : " | ";
    text += "(uint[64](" + names.bit(clbits[i]) + ") << " + std::to_string(i) + ')';
  }
  return text + ')';
}

// Empty unless the node compares bits with a constant that they can hold.
std::string plain_test(const Node& node, const QasmNames& names) {
  const Node* bits = node_of(node.a, Node::Kind::kBits);
  const Value* value = node.b.constant();
  if (node.op != kEqual || bits == nullptr || value == nullptr || value->is_real() ||
      value->is_negative_integer() ||
      static_cast<std::size_t>(std::bit_width(value->word())) > bits->clbits.size()) {
    return "";
  }
  if (bits->clbits.size() == 1)
    return std::string(value->is_true() ? "" : "!").append(names.bit(bits->clbits[0]));
  const std::string array = names.bits(bits->clbits);
  return array.empty() ? "" : array + " == " + to_string(*value);
}

// OpenQASM wraps sums and products of unsigned operands, so they are given a signed type. The cast
// would change a value of 2^63 or more, and adding a signed 0 does not.
std::string widened(const std::string& text, int width = kWordBits) {
  return width < kWordBits ? "int[64](" + text + ')' : '(' + text + " + int[64](0))";
}

// The most bits that an integer takes if it is written with an unsigned type, and otherwise 0.
int unsigned_width(const Expression& expression) {
  const Node* node = expression.node();
  if (node == nullptr || node->is_real) return 0;
  if (node->kind == Node::Kind::kBits) return static_cast<int>(node->clbits.size());
  if (node->kind == Node::Kind::kVariable) {
    return node->variable.type == Variable::Type::kUint ? node->variable.width : 0;
  }
  const Operator op = node->op;
  const bool keeps = op == kBitAnd || op == kBitOr || op == kXor || op == kShiftRight;
  return keeps || op == kUint || op == kQuotient ? kWordBits : 0;
}

std::string signed_number(const Expression& expression, const QasmNames& names) {
  const std::string text = qasm_number(expression, names);
  const int width = unsigned_width(expression);
  return width == 0 ? text : widened(text, width);
}

std::string operation(const Expression& expression, const QasmNames& names) {
  const Node& node = *expression.node();
  const OperatorInfo& info = info_of(node.op);
  if (is_comparison(node.op) || node.op == kAnd || node.op == kOr || node.op == kNot) {
    return "int[64](" + qasm_truth(expression, names) + ')';
  }
  const bool could_wrap =
      node.op == kAdd || node.op == kSubtract || node.op == kMultiply || node.op == kInRange;
  const auto operand = node.is_real ? qasm_real : could_wrap ? signed_number : qasm_number;
  std::string a = operand(node.a, names);
  const std::string b = info.operands == 2 ? operand(node.b, names) : "";
  const std::string text(info.text);
  if (a.size() > kLongestText) {
    throw InputError("an expression is beyond the limit of " + count_of(kLongestText, "byte"));
  }
  switch (node.op) {
    case kXor:
      return '(' + a + " ^ " + b + ')';
    case kQuotient:  // In an angle, only an operand of a bitwise operator divides as an integer.
      return "((" + a + " / " + b + ") | 0)";
    case kShiftLeft:  // OpenQASM's << and ~ stop at the operand's width.
      return '(' + a + " * " + widened("(uint[64](1) << " + b + ')') + ')';
    case kInRange:  // A negative shift stops the run in the same cases.
      return '(' + a + " + int[64](uint[64](0) >> " + a + " >> (" + b + " - 1 - " + a + ")))";
    case kInvert:
      return "(-1 - " + a + ')';
    case kRemainder:
      return node.is_real ? "mod(" + a + ", " + b + ')' : '(' + a + " % " + b + ')';
    case kAbs:
      return '(' + a + " * (1 - 2 * int[64](" + a + " < 0)))";
    case kFloat:
      return a;
    case kPopcount:
      return "popcount(uint[64](" + a + "))";
    case kInt:
    case kUint:
      if (node.b.constant() == nullptr) throw InputError("OpenQASM has no cast of variable width");
      return text + '[' + to_string(compute(kUint, *node.b.constant(), kWordBits)) + "](" + a + ')';
    default:
      if (info.precedence == 0) return text + '(' + a + ')';
      return '(' + (info.operands == 1 ? text + a : a + ' ' + text + ' ' + b) + ')';
  }
}

}  // namespace

std::string qasm_number(const Expression& expression, const QasmNames& names) {
  const Node* node = expression.node();
  if (node == nullptr) {
    const std::string text = to_string(*expression.constant());
    return text[0] == '-' ? '(' + text + ')' : text;
  }
  if (node->kind == Node::Kind::kParameter) return names.parameter(node->parameter);
  if (node->kind == Node::Kind::kVariable) return names.variable(node->index);
  if (node->kind == Node::Kind::kBits) return bits_number(node->clbits, names);
  return operation(expression, names);
}

std::string qasm_real(const Expression& expression, const QasmNames& names) {
  if (const Value* value = expression.constant()) return qasm_number(Value(value->real()), names);
  const std::string text = qasm_number(expression, names);
  return expression.is_real() ? text : "float[64](" + text + ')';
}

std::string qasm_truth(const Expression& expression, const QasmNames& names) {
  if (const Value* value = expression.constant()) return value->is_true() ? "true" : "false";
  const Node& node = *expression.node();
  if (node.clbits.size() == 1) return names.bit(node.clbits[0]);
  if (node.kind == Node::Kind::kOperation) {
    const std::string text(info_of(node.op).text);
    const auto truth = [&](const Expression& part) { return '(' + qasm_truth(part, names) + ')'; };
    if (std::string plain = plain_test(node, names); !plain.empty()) return plain;
    if (node.op == kNot) return text + truth(node.a);
    if (node.op == kAnd || node.op == kOr) return truth(node.a) + ' ' + text + ' ' + truth(node.b);
    if (is_comparison(node.op)) {
      return qasm_number(node.a, names) + ' ' + text + ' ' + qasm_number(node.b, names);
    }
  }
  return qasm_number(expression, names) + " != 0";
}

}  // namespace qstride::formats
