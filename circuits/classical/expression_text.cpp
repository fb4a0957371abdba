#include "circuits/classical/expression_text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <numbers>
#include <utility>

#include "gates/errors.h"
#include "gates/spelling.h"

namespace qstride {
namespace {

using Kind = Expression::Node::Kind;

constexpr std::array<std::string_view, 3> kTypeNames{"uint", "int", "float"};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_pi(std::string_view name) { return name == "pi" || name == "π"; }

// A name is a word, with or without an index such as [3].
std::size_t name_length(std::string_view text) {
  const auto in_word = [](unsigned char c) {
    return c >= 0x80 || c == '_' || is_digit(static_cast<char>(c)) ||
           ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
  };
  if (text.empty() || is_digit(text[0])) return 0;
  const std::size_t word = std::ranges::find_if_not(text, in_word) - text.begin();
  if (word == 0 || !text.substr(word).starts_with('[')) return word;
  const std::size_t close = text.find_first_not_of("0123456789", word + 1);
  return close < text.size() && close > word + 1 && text[close] == ']' ? close + 1 : word;
}

Operator operator_of(const OperatorInfo& row) {
  return static_cast<Operator>(&row - operator_table().data());
}

class Reader {
 public:
  Reader(std::string_view text, const VariableLookup& variables)
      : rest_(text), variables_(variables) {}

  Expression whole() {
    Expression result = expression(1);
    if (!rest().empty()) unexpected("an operator");
    return result;
  }

 private:
  std::string_view rest() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_;
  }

  bool accept(std::string_view text) {
    const bool found = rest().starts_with(text);
    if (found) rest_.remove_prefix(text.size());
    return found;
  }

  void expect(std::string_view text) {
    if (!accept(text)) unexpected(quote(text));
  }

  [[noreturn]] void unexpected(const std::string& wanted) {
    throw InputError("expected " + wanted +
                     (rest().empty() ? " at the end" : " at " + quote(rest_)));
  }

  // The longest operator of so many operands that comes next.
  const OperatorInfo* next_operator(int operands) {
    const OperatorInfo* best = nullptr;
    for (const OperatorInfo& row : operator_table()) {
      if (row.precedence == 0 || row.operands != operands || !rest().starts_with(row.text))
        continue;
      if (best == nullptr || row.text.size() > best->text.size()) best = &row;
    }
    return operands == 2 && rest_.starts_with('^') ? &info_of(Operator::kPower) : best;
  }

  Expression expression(int least) {
    if (++depth_ > 2 * kMaxExpressionDepth + 2) throw InputError("it is nested too deeply");
    Expression left = operand();
    while (const OperatorInfo* row = next_operator(2)) {
      if (row->precedence < least) break;
      if (!accept(row->text)) expect("^");
      const Operator op = operator_of(*row);
      left = Expression::apply(op, left,
                               expression(row->precedence + (op == Operator::kPower ? 0 : 1)));
    }
    --depth_;
    return left;
  }

  Expression operand() {
    accept("+");
    if (const OperatorInfo* row = next_operator(1)) {
      expect(row->text);
      return Expression::apply(operator_of(*row), expression(row->precedence));
    }
    if (accept("(")) {
      Expression inner = expression(1);
      expect(")");
      return inner;
    }
    const bool quoted = accept("`");
    const std::string_view name = rest_.substr(0, quoted ? rest_.find('`') : name_length(rest_));
    rest_.remove_prefix(name.size());
    if (quoted) {
      expect("`");
    } else if (name.empty()) {
      return number();
    } else if (accept("(")) {
      return name == "bits" ? bits() : call(name);
    } else if (is_pi(name)) {
      return Value(std::numbers::pi);
    }
    const std::optional<Expression> variable = variables_ ? variables_(name) : std::nullopt;
    return variable ? *variable : Expression::parameter(std::string(name));
  }

  Value number() {
    const char* first = rest().data();
    const char* last = first + rest_.size();
    double real = 0;
    std::uint64_t integer = 0;
    const auto as_real = std::from_chars(first, last, real);
    const auto as_integer = std::from_chars(first, last, integer);
    if (as_real.ec != std::errc{}) unexpected("a finite number, a name or \"(\"");
    rest_.remove_prefix(as_real.ptr - first);
    return as_integer.ec == std::errc{} && as_integer.ptr == as_real.ptr ? Value(integer) : real;
  }

  Expression bits() {
    std::vector<int> clbits;
    do {
      const char* first = rest().data();
      const auto [end, error] = std::from_chars(first, first + rest_.size(), clbits.emplace_back());
      if (error != std::errc{}) unexpected("the number of a classical bit");
      rest_.remove_prefix(end - first);
    } while (accept(","));
    expect(")");
    return Expression::bits(std::move(clbits));
  }

  Expression call(std::string_view name) {
    std::vector<std::string_view> names{"bits"};
    for (const OperatorInfo& row : operator_table()) {
      if (row.precedence != 0) continue;
      names.push_back(row.text);
      if (row.text != name) continue;
      const Expression a = expression(1);
      if (row.operands == 2) expect(",");
      const Expression b = row.operands == 2 ? expression(1) : Expression();
      expect(")");
      return Expression::apply(operator_of(row), a, b);
    }
    throw InputError(unknown_name("function", name, names));
  }

  std::string_view rest_;
  const VariableLookup& variables_;
  int depth_ = 0;
};

// Puts the expression in parentheses if it binds less tightly than `least`.
void write(const Expression& expression, int least, std::string& out) {
  const Expression::Node* node = expression.node();
  if (node == nullptr) {
    // Without its sign, -2^64 would be read as a real.
    const Value value = *expression.constant();
    const std::string text = value == Value(0, true) ? "~18446744073709551615" : to_string(value);
    const bool is_bare = is_digit(text[0]) || least <= info_of(Operator::kNegate).precedence;
    out += is_bare ? text : '(' + text + ')';
  } else if (node->kind == Kind::kBits) {
    out += "bits(";
    for (const int clbit : node->clbits) out.append(std::to_string(clbit)).append(", ");
    out.replace(out.size() - 2, 2, ")");
  } else if (node->kind != Kind::kOperation) {
    const std::string& name = node->kind == Kind::kVariable ? node->variable.name : node->parameter;
    out += name_length(name) == name.size() && !is_pi(name) ? name : '`' + name + '`';
  } else if (const OperatorInfo& row = info_of(node->op); row.precedence == 0) {
    write(node->a, 0, out.append(row.text).append("("));
    if (row.operands == 2) write(node->b, 0, out.append(", "));
    out += ')';
  } else {
    const int from_right = node->op == Operator::kPower ? 1 : 0;
    if (row.precedence < least) out += '(';
    if (row.operands == 1) out += row.text;
    write(node->a, row.precedence + from_right, out);
    if (row.operands == 2) {
      write(node->b, row.precedence + 1 - from_right, out.append(" ").append(row.text).append(" "));
    }
    if (row.precedence < least) out += ')';
  }
}

}  // namespace

Expression parse_expression(std::string_view text, const VariableLookup& variables) {
  try {
    return Reader(text, variables).whole();
  } catch (const InputError& error) {
    throw InputError("in the expression " + quote(text) + ": " + error.what());
  }
}

std::string to_string(const Expression& expression) {
  std::string text;
  write(expression, 0, text);
  return text;
}

std::string type_text(const Variable& variable) {
  std::string name(kTypeNames.at(static_cast<int>(variable.type)));
  if (variable.type == Variable::Type::kFloat) return name;
  return name + '[' + std::to_string(variable.width) + ']';
}

Variable parse_variable(std::string name, std::string_view type) {
  using enum Variable::Type;
  if (type == "bool") return {std::move(name), kUint, 1};
  for (const Variable::Type each : {kUint, kInt, kFloat}) {
    for (int width = kWordBits; width > 0; --width) {
      if (type == kTypeNames.at(static_cast<int>(each)) || type == type_text({"", each, width})) {
        return {std::move(name), each, width};
      }
    }
  }
  throw InputError("the type of " + quote(name) + " is " + quote(type) +
                   R"(, but must be "bool", "float", "int[n]" or "uint[n]", with n from 1 to 64)");
}

}  // namespace qstride
