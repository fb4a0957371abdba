// Turns the tokens of one file into statements, one at a time. It serves both versions.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "circuits/formats/qasm/lexer.h"

namespace qstride::qasm {

// What the files of a program share.
struct Tree {
  Names names;
  std::vector<std::unique_ptr<Node>> nodes;
  std::size_t used = 0;  // Lower it to reuse the nodes of a statement that is done with.
  int version = 0;       // 0 until a version line, an include or a declaration tells.
};

// Every call may throw Fault.
class Parser {
 public:
  Parser(std::string_view text, Tree& tree) : tree_(tree), lexer_(text, tree.names) { advance(); }

  // Null at the end of the file.
  Node* next_statement() { return token_.kind == Token::Kind::kEnd ? nullptr : &statement(); }

 private:
  // parser.cpp: tokens and nodes.
  void advance() { lexer_.read(token_); }
  bool accept(char symbol) { return token_.symbol == symbol && (advance(), true); }
  bool accept(Word word) { return token_.word == word && (advance(), true); }
  bool accept(std::string_view symbol) { return token_.text == symbol && (advance(), true); }
  void expect(char symbol) {
    if (!accept(symbol)) missing(symbol);
  }
  [[noreturn]] void missing(char symbol) const;
  [[noreturn]] void unexpected(std::string_view wanted) const;
  Name& name();
  Node& make(Syntax kind);  // At the current token.
  Node& take(Syntax kind);  // The same, with the token's contents, and moves past it.
  Node& wrap(Syntax kind, Node& first_child);
  static Node& adopt(Node& parent, Node& child);  // Returns the parent.

  // Items with commas between them, and perhaps after the last, up to and with `close`.
  template <class Item>
  Node& list(Node& parent, char close, const Item& item) {
    while (!accept(close)) {
      adopt(parent, item());
      if (token_.symbol != close && !accept(',')) missing(close);
    }
    return parent;
  }

  // parse_expression.cpp
  Node& expression(int least_precedence = 1);
  Node& expression_as(bool is_angle);
  Node& operand();
  Node& named_operand();
  Node& reference();
  Node& indices(Node& base);
  Node& index();
  Node& initializer();  // An expression, a list in braces, or parts joined by ++.
  Node& bracketed();    // [expression], or kEmpty.
  Node& parenthesized(bool is_angle = false);

  // parse_statement.cpp
  Node& statement();
  Node& keyword_statement();
  Node& call_or_assignment();
  Node& assignment(Node& target);
  Node& gate_call(Node& call);
  Node& modified_call();
  Node& operands(Node& parent);
  Node& measurement();
  Node& block();
  Node& conditional();
  Node& for_loop();
  Node& switch_cases();

  // parse_declaration.cpp
  Node& version();
  Node& include();
  Node& directive();
  Node& type();
  Node& declarator();
  Node& declaration();
  Node& alias();
  Node& gate_definition();
  Node& subroutine();
  void refuse_unsupported() const;

  Tree& tree_;
  Lexer lexer_;
  Token token_;
  int depth_ = 0;
  bool in_angles_ = false;
};

// The operator of two operands that a symbol stands for, in OpenQASM 3.
std::optional<Operator> binary_operator(std::string_view symbol);

}  // namespace qstride::qasm
