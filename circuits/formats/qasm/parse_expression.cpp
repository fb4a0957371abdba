// The grammar of expressions and of references to qubits and bits.
#include <utility>

#include "circuits/formats/qasm/parser.h"

namespace qstride::qasm {
namespace {

using enum Syntax;
using TokenKind = Token::Kind;

// Between | and &. The other operators bind as in the table.
constexpr int kXorPrecedence = 4;

}  // namespace

std::optional<Operator> binary_operator(std::string_view symbol) {
  if (symbol == "^") return Operator::kXor;
  const auto table = operator_table();
  for (int row = static_cast<int>(Operator::kPower); row >= 0; --row) {  // The common ones first.
    const std::string_view text = table[row].text;
    if (text[0] == symbol[0] && text == symbol) return static_cast<Operator>(row);
  }
  return std::nullopt;
}

Node& Parser::expression(int least_precedence) {
  const Level level(depth_, token_.text.data());
  Node* left = &operand();
  while (token_.kind == TokenKind::kSymbol && token_.symbol != ')' && token_.symbol != ',') {
    std::optional<Operator> op = binary_operator(token_.text);
    if (!op) break;
    if (op == Operator::kXor && in_angles_ && tree_.version != 3) op = Operator::kPower;
    const int precedence = op == Operator::kXor ? kXorPrecedence : info_of(*op).precedence;
    if (precedence < least_precedence) break;
    Node& node = adopt(take(kBinary), *left);
    node.op = *op;
    left = &adopt(node, expression(precedence + (op == Operator::kPower ? 0 : 1)));
    node.is_literal = node.first->is_literal && node.last->is_literal;
  }
  return *left;
}

Node& Parser::expression_as(bool is_angle) {
  const bool outer = std::exchange(in_angles_, is_angle);
  Node& node = expression();
  in_angles_ = outer;
  return node;
}

Node& Parser::operand() {
  switch (token_.kind) {
    case TokenKind::kNumber: {
      Node& number = take(kNumber);
      number.is_literal = true;
      return number;
    }
    case TokenKind::kWideNumber:
      return take(kWideNumber);
    case TokenKind::kDuration:
      return take(kDuration);
    case TokenKind::kString:
      return take(kBitString);
    case TokenKind::kPhysical:
      return take(kPhysical);
    case TokenKind::kName:
      return named_operand();
    default:
      break;
  }
  const int unary = info_of(Operator::kNegate).precedence;
  if (token_.symbol == '(') return indices(parenthesized(in_angles_));
  if (accept('+')) return expression(unary);
  const char symbol = token_.symbol;
  if (symbol != '-' && symbol != '!' && symbol != '~') unexpected("a number, a name or \"(\"");
  Node& node = take(kUnary);
  node.op = symbol == '-' ? Operator::kNegate : symbol == '!' ? Operator::kNot : Operator::kInvert;
  adopt(node, expression(unary));
  node.is_literal = node.first->is_literal;
  return node;
}

Node& Parser::named_operand() {
  if (token_.word == Word::kMeasure) {
    Node& node = take(kMeasure);
    return adopt(node, reference());
  }
  Node& node = take(kName);
  if (is_type(node.word) &&
      (token_.symbol == '(' || (token_.symbol == '[' && tree_.version != 2))) {
    node.kind = kType;
    adopt(node, bracketed());
    Node& cast = wrap(kCast, node);
    return indices(adopt(cast, parenthesized()));
  }
  if (!accept('(')) return indices(node);
  if (node.word == Word::kDurationOf) {
    block();
    expect(')');
    node.kind = kDuration;
    node.value = {};
    return node;
  }
  node.kind = kCall;
  return indices(list(node, ')', [&]() -> Node& { return expression(); }));
}

Node& Parser::reference() {
  if (token_.kind == TokenKind::kPhysical) return take(kPhysical);
  if (token_.kind != TokenKind::kName) unexpected("the name of a qubit, bit or register");
  return indices(take(kName));
}

Node& Parser::indices(Node& base) {
  Node* node = &base;
  while (token_.symbol == '[') {
    const std::optional<int> plain = node->kind == kName ? lexer_.read_plain_index() : std::nullopt;
    advance();
    if (plain) {
      node->kind = kElement;
      node->value = *plain;
      continue;
    }
    do {
      node = &wrap(kIndex, *node);
      adopt(*node, index());
    } while (node->last->kind != kRange && node->last->kind != kList && accept(','));
    expect(']');
  }
  return *node;
}

Node& Parser::index() {
  if (token_.symbol == '{') return initializer();
  const auto part = [&]() -> Node& {
    return token_.symbol == ':' || token_.symbol == ']' ? make(kEmpty) : expression_as(false);
  };
  Node& start = token_.symbol == ':' ? make(kEmpty) : expression_as(false);
  if (!accept(':')) return start;
  Node& range = wrap(kRange, start);
  Node& second = part();
  if (!accept(':')) return adopt(adopt(range, make(kEmpty)), second);
  adopt(range, second);
  return adopt(range, part());
}

Node& Parser::initializer() {
  if (token_.symbol != '{') {
    Node& first = expression();
    if (token_.text != "++") return first;
    Node& parts = wrap(kConcat, first);
    while (accept("++")) adopt(parts, expression());
    return parts;
  }
  const Level level(depth_, token_.text.data());
  return list(take(kList), '}', [&]() -> Node& { return initializer(); });
}

Node& Parser::bracketed() {
  if (!accept('[')) return make(kEmpty);
  Node& inner = expression_as(false);
  expect(']');
  return inner;
}

Node& Parser::parenthesized(bool is_angle) {
  expect('(');
  Node& inner = expression_as(is_angle);
  if (token_.word == Word::kIn) {
    throw Fault(token_.text.data(), R"("in" is not supported as a test; write a "switch")");
  }
  expect(')');
  return inner;
}

}  // namespace qstride::qasm
