// Conditions, assigned values and angles: formulas over constants, parameters and classical
// storage.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "circuits/classical/value.h"

namespace qstride {

inline constexpr int kWordBits = 64;
inline constexpr int kMaxExpressionDepth = 500;
inline constexpr int kMaxExpressionSize = 100'000;  // Operators and operands, as written out.

using Parameters = std::map<std::string, double, std::less<>>;

// Classical storage that is no part of the counts. It starts as 0.
struct Variable {
  enum class Type : std::uint8_t { kUint, kInt, kFloat };

  std::string name;
  Type type = Type::kUint;
  int width = kWordBits;  // From 1 to 64. A float is always a double.

  bool operator==(const Variable&) const = default;
};

// Immutable and cheap to copy. Whether it is real or an integer is known without evaluating it.
// The functions that make one fold constants, and throw InputError beyond the limits above or for
// a real where an operator takes integers.
class Expression {
 public:
  struct Node;

  Expression(Value constant = {}) : form_(constant) {}

  static Expression parameter(std::string name);

  // `index` is its place in Circuit::variables().
  static Expression variable(int index, Variable variable);

  // Up to 64 classical bits as an unsigned integer; the first is the least significant.
  static Expression bits(std::vector<int> clbits);

  // Whether any number of classical bits hold `value`, whose missing high bits are 0.
  static Expression equals(std::span<const int> clbits, const std::vector<bool>& value);

  static Expression apply(Operator op, const Expression& a, const Expression& b = {});

  // All the terms joined by an associative operator, in a tree of least depth. Takes at least one.
  static Expression join(Operator op, std::span<const Expression> terms);

  // Exactly one of the two is not null.
  const Value* constant() const { return std::get_if<Value>(&form_); }
  const Node* node() const;

  bool is_real() const;
  int size() const;

  // With the parameters that `values` names replaced.
  Expression bound(const Parameters& values) const;

  // Visits each parameter, variable and list of bits.
  void for_each_leaf(const std::function<void(const Node&)>& visit) const;

 private:
  explicit Expression(Node node);

  std::variant<Value, std::shared_ptr<const Node>> form_;
};

struct Expression::Node {
  enum class Kind : std::uint8_t { kParameter, kVariable, kBits, kOperation };

  Kind kind;
  bool is_real = false;
  Operator op{};  // kOperation, with `a` and, if it takes two, `b`.
  Expression a{};
  Expression b{};
  std::string parameter{};
  int index = 0;  // kVariable, with `variable`.
  Variable variable{};
  std::vector<int> clbits{};
  int depth = 1;
  int size = 1;
};

// The bits, least significant first and without high zeros, of a natural number in base 2 to 16.
// Underscores are skipped. Throws InputError for any other character, or for over 65,536 bits.
std::vector<bool> bits_of_digits(std::string_view digits, int base);

}  // namespace qstride
