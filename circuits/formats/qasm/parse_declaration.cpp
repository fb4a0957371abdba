// The grammar of declarations, definitions and the lines that speak of the file itself.
#include "circuits/formats/qasm/parser.h"
#include "gates/spelling.h"

namespace qstride::qasm {

using enum Syntax;

void Parser::refuse_unsupported() const {
  const char* reason = nullptr;
  if (token_.word == Word::kPulse) reason = "pulse-level programs cannot be simulated";
  if (token_.word == Word::kExtern) reason = R"(outside code cannot be run; write it as a "def")";
  if (token_.word == Word::kComplex) reason = "use two floats";
  if (reason != nullptr) {
    throw Fault(token_.text.data(), quote(token_.text) + " is not supported: " + reason);
  }
}

Node& Parser::version() {
  Node& node = take(kEmpty);
  if (token_.kind != Token::Kind::kNumber) unexpected("a version such as 2.0 or 3");
  const double number = token_.value.real();
  if (number < 2 || number >= 4) {
    node.fail("the version is " + quote(token_.text) + ", but only 2 and 3 are known");
  }
  if (tree_.version == 0) tree_.version = static_cast<int>(number);
  advance();
  expect(';');
  return node;
}

Node& Parser::include() {
  advance();
  if (token_.kind != Token::Kind::kString) unexpected("the name of a file, in quotes");
  Node& node = take(kInclude);
  node.text = node.text.substr(1, node.text.size() - 2);
  const int standard = node.text == "qelib1.inc" ? 2 : node.text == "stdgates.inc" ? 3 : 0;
  if (standard != 0) node.kind = kEmpty;
  if (tree_.version == 0) tree_.version = standard;
  expect(';');
  return node;
}

// A pragma, or an annotation with the statement that it belongs to.
Node& Parser::directive() {
  Node& node = make(kEmpty);
  const char symbol = token_.symbol;
  const std::string_view line = lexer_.read_rest_of_line();
  if (symbol == '#' && !line.starts_with("pragma")) node.fail("a comment starts with //, not #");
  for (const std::string_view meaningful : {"braket noise", "braket unitary"}) {
    if (line.find(meaningful) != std::string_view::npos) {
      node.fail("the pragma " + quote(meaningful) + " is not supported, and cannot be left out");
    }
  }
  advance();
  return symbol == '@' ? statement() : node;
}

Node& Parser::type() {
  const Level level(depth_, token_.text.data());
  refuse_unsupported();
  if (!is_type(token_.word)) unexpected(R"(a type such as "int" or "bit[2]")");
  Node& node = take(kType);
  if (node.word != Word::kArray) return adopt(node, bracketed());
  expect('[');
  adopt(node, type());
  expect(',');
  return list(node, ']', [&]() -> Node& {
    if (accept('#') && !(accept("dim") && accept('='))) unexpected(R"("#dim =")");
    return expression();
  });
}

// A type and a name, in either version's order.
Node& Parser::declarator() {
  Node& node = make(kDeclare);
  const bool is_register = token_.word == Word::kQreg || token_.word == Word::kCreg;
  if (tree_.version == 0) tree_.version = is_register ? 2 : 3;
  accept(Word::kAccess);
  Node& declared = is_register ? take(kType) : type();
  node.text = token_.text;
  node.name = &name();
  if (is_register) {
    declared.word = declared.word == Word::kQreg ? Word::kQubit : Word::kBit;
    adopt(declared, bracketed());
  }
  return adopt(node, declared);
}

Node& Parser::declaration() {
  const Word role = token_.word >= Word::kConst ? token_.word : Word::kNone;
  if (role != Word::kNone) advance();
  Node& node = declarator();
  node.word = role;
  if (role == Word::kConst && token_.symbol != '=') missing('=');
  adopt(node, role != Word::kInput && accept('=') ? initializer() : make(kEmpty));
  expect(';');
  return node;
}

Node& Parser::alias() {
  Node& node = take(kLet);
  node.name = &name();
  expect('=');
  Node& parts = make(kConcat);
  do {
    if (accept('{')) {
      list(parts, '}', [&]() -> Node& { return reference(); });
    } else {
      adopt(parts, reference());
    }
  } while (accept("++"));
  expect(';');
  if (parts.first == nullptr) parts.fail("an alias needs at least one qubit or bit");
  return adopt(node, parts.size() == 1 && parts.text != "{" ? *parts.first : parts);
}

Node& Parser::gate_definition() {
  Node& node = take(kGate);
  const bool opaque = node.word == Word::kOpaque;
  node.text = token_.text;
  node.name = &name();
  const auto formal = [&]() -> Node& {
    if (token_.kind != Token::Kind::kName) unexpected("a name");
    return take(kName);
  };
  adopt(node, make(kList));
  if (accept('(')) list(*node.last, ')', formal);
  adopt(node, make(kList));
  while (token_.symbol != (opaque ? ';' : '{')) {
    adopt(*node.last, formal());
    if (!accept(',')) break;
  }
  if (opaque) expect(';');
  adopt(node, opaque ? make(kEmpty) : block());
  return node;
}

Node& Parser::subroutine() {
  Node& node = take(kSubroutine);
  node.text = token_.text;
  node.name = &name();
  expect('(');
  adopt(node, list(make(kList), ')', [&]() -> Node& { return declarator(); }));
  adopt(node, accept("->") ? type() : make(kEmpty));
  return adopt(node, block());
}

}  // namespace qstride::qasm
