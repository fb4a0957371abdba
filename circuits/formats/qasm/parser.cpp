#include "circuits/formats/qasm/parser.h"

#include <algorithm>

#include "gates/spelling.h"

namespace qstride::qasm {
namespace {

std::string found(const Token& token) {
  return token.kind == Token::Kind::kEnd ? "the end of the file" : quote(token.text);
}

}  // namespace

// Points behind the previous token, since the next one may be lines away.
void Parser::missing(char symbol) const {
  throw Fault(lexer_.previous_end(),
              "expected " + quote({&symbol, 1}) + " here, but found " + found(token_));
}

void Parser::unexpected(std::string_view wanted) const {
  throw Fault(token_.text.data(),
              "expected " + std::string(wanted) + ", but found " + found(token_));
}

Name& Parser::name() {
  if (token_.kind != Token::Kind::kName) unexpected("a name");
  Name& result = *token_.name;
  advance();
  return result;
}

Node& Parser::make(Syntax kind) {
  if (tree_.used == tree_.nodes.size()) tree_.nodes.push_back(std::make_unique<Node>());
  Node& node = *tree_.nodes[tree_.used++];
  node = {.kind = kind, .text = token_.text, .value = {}};
  return node;
}

Node& Parser::take(Syntax kind) {
  Node& node = make(kind);
  node.word = token_.word;
  node.name = token_.name;
  node.value = token_.value;
  advance();
  return node;
}

Node& Parser::wrap(Syntax kind, Node& first_child) {
  Node& node = make(kind);
  node.text = first_child.text;
  return adopt(node, first_child);
}

Node& Parser::adopt(Node& parent, Node& child) {
  (parent.last == nullptr ? parent.first : parent.last->next) = &child;
  parent.last = &child;
  parent.height = std::max<int>(parent.height, child.height + 1);
  Level::check(parent.height, parent.text.data());
  return parent;
}

}  // namespace qstride::qasm
