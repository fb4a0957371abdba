// The grammar of statements other than declarations.
#include "circuits/formats/qasm/parser.h"

namespace qstride::qasm {

using enum Syntax;

Node& Parser::statement() {
  const Level level(depth_, token_.text.data());
  if (token_.kind == Token::Kind::kName) {
    const bool plain = token_.word == Word::kNone || token_.name->is_own_gate;
    return plain ? call_or_assignment() : keyword_statement();
  }
  if (token_.symbol == '{') return block();
  if (token_.symbol == '@' || token_.symbol == '#') return directive();
  if (token_.symbol != ';') unexpected("a statement");
  return take(kEmpty);
}

Node& Parser::keyword_statement() {
  refuse_unsupported();
  if (is_modifier(token_.word)) return modified_call();
  if (token_.word <= Word::kOutput) return declaration();
  switch (token_.word) {
    case Word::kVersion:
      return version();
    case Word::kInclude:
      return include();
    case Word::kPragma:
      return directive();
    case Word::kLet:
      return alias();
    case Word::kGate:
    case Word::kOpaque:
      return gate_definition();
    case Word::kDef:
      return subroutine();
    case Word::kMeasure:
      return measurement();
    case Word::kReset:
      return operands(take(kReset));
    case Word::kBarrier:
      return operands(take(kBarrier));
    case Word::kDelay: {
      Node& delay = take(kDelay);
      adopt(delay, token_.symbol == '(' ? parenthesized() : bracketed());
      return operands(delay);
    }
    case Word::kBox:
      advance();
      bracketed();
      return block();
    case Word::kIf:
    case Word::kWhile:
      return conditional();
    case Word::kFor:
      return for_loop();
    case Word::kSwitch:
      return switch_cases();
    case Word::kBreak:
    case Word::kContinue:
    case Word::kReturn:
    case Word::kEnd: {
      Node& exit = take(kExit);
      adopt(exit, exit.word == Word::kReturn && token_.symbol != ';' ? expression() : make(kEmpty));
      expect(';');
      return exit;
    }
    default:
      unexpected("a statement");
  }
}

Node& Parser::call_or_assignment() {
  Node& node = take(kName);
  const bool assigns =
      token_.symbol == '[' || (token_.kind == Token::Kind::kSymbol && token_.text.ends_with('='));
  if (!assigns) return gate_call(node);
  Node& target = indices(node);
  const bool has_operand =
      token_.kind == Token::Kind::kName || token_.kind == Token::Kind::kPhysical;
  if (!has_operand || target.first != &node) return assignment(target);
  node.next = nullptr;  // The brackets held a gate's duration.
  return gate_call(node);
}

Node& Parser::assignment(Node& target) {
  Node& node = wrap(kAssign, target);
  if (!accept('=')) {
    const std::string_view text = token_.text;
    const bool compound = text.size() > 1 && text.ends_with('=') && !binary_operator(text);
    const auto op = compound ? binary_operator(text.substr(0, text.size() - 1)) : std::nullopt;
    if (!op) missing('=');
    node.op = *op;
    node.count = 1;
    advance();
  }
  adopt(node, initializer());
  expect(';');
  return node;
}

Node& Parser::gate_call(Node& call) {
  call.kind = kGateCall;
  if (accept('(')) {
    const bool are_angles = call.name->subroutine == nullptr;
    list(call, ')', [&]() -> Node& { return ++call.count, expression_as(are_angles); });
  }
  if (token_.symbol == '[') bracketed();  // Its duration.
  return operands(call);
}

Node& Parser::modified_call() {
  Node& call = make(kGateCall);
  while (is_modifier(token_.word)) {
    Node& modifier = take(kModifier);
    const bool has_argument =
        modifier.word == Word::kPow || (modifier.word != Word::kInv && token_.symbol == '(');
    adopt(call, adopt(modifier,
                      has_argument ? parenthesized(modifier.word == Word::kPow) : make(kEmpty)));
    expect('@');
  }
  call.name = &name();
  return gate_call(call);
}

Node& Parser::operands(Node& parent) {
  return list(parent, ';', [&]() -> Node& { return reference(); });
}

Node& Parser::measurement() {
  Node* node = &named_operand();
  if (accept("->")) {
    Node& assign = wrap(kAssign, reference());
    assign.text = node->text;
    node = &adopt(assign, *node);
  }
  expect(';');
  return *node;
}

Node& Parser::block() {
  Node& node = make(kBlock);
  expect('{');
  while (!accept('}')) {
    if (token_.kind == Token::Kind::kEnd) node.fail(R"(this "{" has no closing "}")");
    adopt(node, statement());
  }
  return node;
}

Node& Parser::conditional() {
  Node& node = take(token_.word == Word::kIf ? kIf : kWhile);
  adopt(node, parenthesized());
  adopt(node, statement());
  if (node.kind == kWhile) return node;
  const bool has_else = token_.word == Word::kElse && !token_.name->is_own_gate;
  return adopt(node, has_else && accept(Word::kElse) ? statement() : make(kEmpty));
}

Node& Parser::for_loop() {
  Node& node = take(kFor);
  adopt(node, is_type(token_.word) ? type() : make(kEmpty));
  node.name = &name();
  if (!accept(Word::kIn)) unexpected(R"("in")");
  if (accept('[')) {
    adopt(node, index());
    if (node.last->kind != kRange) node.last->fail("expected a range such as [0:3]");
    expect(']');
  } else {
    adopt(node, initializer());
  }
  return adopt(node, statement());
}

Node& Parser::switch_cases() {
  Node& node = take(kSwitch);
  adopt(node, parenthesized());
  expect('{');
  bool had_default = false;
  while (!had_default && token_.symbol != '}') {
    Node& labels = make(kList);
    had_default = accept(Word::kDefault);
    if (!had_default) {
      if (!accept(Word::kCase)) unexpected(R"("case" or "default")");
      do {
        adopt(labels, expression());
      } while (accept(',') && token_.symbol != '{');
    }
    adopt(adopt(node, labels), block());
  }
  expect('}');
  return node;
}

}  // namespace qstride::qasm
