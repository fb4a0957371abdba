#include "circuits/classical/expression.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "gates/errors.h"
#include "gates/spelling.h"

namespace qstride {
namespace {

using Kind = Expression::Node::Kind;
using Typing = OperatorInfo::Typing;

int depth_of(const Expression& expression) {
  return expression.node() != nullptr ? expression.node()->depth : 1;
}

// Keeps what has no text out of a formula. A lone constant is for its user to check.
void check_finite(const Expression& operand) {
  if (const Value* value = operand.constant(); value != nullptr && !std::isfinite(value->real())) {
    throw InputError("an expression holds " + to_string(*value) + ", but numbers must be finite");
  }
}

}  // namespace

Expression::Expression(Node node) : form_(std::make_shared<const Node>(std::move(node))) {}

Expression Expression::parameter(std::string name) {
  return Expression(Node{.kind = Kind::kParameter, .is_real = true, .parameter = std::move(name)});
}

Expression Expression::variable(int index, Variable variable) {
  const bool is_real = variable.type == Variable::Type::kFloat;
  return Expression(Node{.kind = Kind::kVariable,
                         .is_real = is_real,
                         .index = index,
                         .variable = std::move(variable)});
}

Expression Expression::bits(std::vector<int> clbits) {
  if (clbits.empty() || clbits.size() > kWordBits) {
    throw InputError("a number is made of 1 to 64 bits, but got " + std::to_string(clbits.size()));
  }
  return Expression(Node{.kind = Kind::kBits, .clbits = std::move(clbits)});
}

Expression Expression::equals(std::span<const int> clbits, const std::vector<bool>& value) {
  if (clbits.empty()) throw InputError("a condition takes at least 1 classical bit, but got none");
  const auto beyond = value.begin() + std::min(value.size(), clbits.size());
  if (std::find(beyond, value.end(), true) != value.end()) return Value(false);
  std::vector<Expression> words;
  for (std::size_t first = 0; first < clbits.size(); first += kWordBits) {
    const auto part =
        clbits.subspan(first, std::min<std::size_t>(kWordBits, clbits.size() - first));
    std::uint64_t word = 0;
    for (std::size_t i = 0; i < part.size() && first + i < value.size(); ++i) {
      if (value[first + i]) word |= std::uint64_t{1} << i;
    }
    words.push_back(apply(Operator::kEqual, bits({part.begin(), part.end()}), Value(word)));
  }
  return join(Operator::kAnd, words);
}

Expression Expression::apply(Operator op, const Expression& a, const Expression& b) {
  const OperatorInfo& info = info_of(op);
  const bool takes_real = a.is_real() || b.is_real();
  if (takes_real && info.typing == Typing::kIntegers) {
    throw InputError(quote(info.text) + " takes integers, but got a real number");
  }
  if (a.constant() != nullptr && b.constant() != nullptr) {
    return compute(op, *a.constant(), *b.constant());
  }
  check_finite(a);
  check_finite(b);
  const int depth = 1 + std::max(depth_of(a), depth_of(b));
  const int size = 1 + a.size() + (info.operands == 2 ? b.size() : 0);
  if (depth > kMaxExpressionDepth || size > kMaxExpressionSize) {
    throw InputError("an expression is beyond the limit of " +
                     count_of(kMaxExpressionDepth, "level") + " or " +
                     count_of(kMaxExpressionSize, "term"));
  }
  const bool is_real =
      info.typing == Typing::kToReal || (info.typing == Typing::kWidest && takes_real);
  return Expression(Node{Kind::kOperation, is_real, op, a, b, {}, 0, {}, {}, depth, size});
}

Expression Expression::join(Operator op, std::span<const Expression> terms) {
  if (terms.size() == 1) return terms[0];
  const std::size_t half = (terms.size() + 1) / 2;
  return apply(op, join(op, terms.first(half)), join(op, terms.subspan(half)));
}

const Expression::Node* Expression::node() const {
  const auto* shared = std::get_if<std::shared_ptr<const Node>>(&form_);
  return shared != nullptr ? shared->get() : nullptr;
}

bool Expression::is_real() const {
  return constant() != nullptr ? constant()->is_real() : node()->is_real;
}

int Expression::size() const { return constant() != nullptr ? 1 : node()->size; }

Expression Expression::bound(const Parameters& values) const {
  const Node* self = node();
  if (self == nullptr) return *this;
  if (self->kind == Kind::kOperation) {
    return apply(self->op, self->a.bound(values), self->b.bound(values));
  }
  const auto found = self->kind == Kind::kParameter ? values.find(self->parameter) : values.end();
  return found != values.end() ? Expression(found->second) : *this;
}

void Expression::for_each_leaf(const std::function<void(const Node&)>& visit) const {
  const Node* self = node();
  if (self == nullptr) return;
  if (self->kind != Kind::kOperation) return visit(*self);
  self->a.for_each_leaf(visit);
  self->b.for_each_leaf(visit);
}

std::vector<bool> bits_of_digits(std::string_view digits, int base) {
  constexpr std::size_t kMostLimbs = 65'536 / 32;
  std::vector<std::uint32_t> limbs;
  for (const char& c : digits) {
    if (c == '_') continue;
    std::uint64_t carry = 0;
    if (std::from_chars(&c, &c + 1, carry, base).ec != std::errc{}) {
      throw InputError(quote(digits) + " is not a natural number in base " + std::to_string(base));
    }
    for (std::uint32_t& limb : limbs) {
      carry += std::uint64_t{limb} * base;
      limb = static_cast<std::uint32_t>(carry);
      carry >>= 32;
    }
    if (carry != 0) limbs.push_back(carry);
    if (limbs.size() > kMostLimbs) throw InputError("a number is beyond the limit of 65536 bits");
  }
  std::vector<bool> bits;
  for (const std::uint32_t limb : limbs) {
    for (int i = 0; i < 32; ++i) bits.push_back((limb >> i & 1) != 0);
  }
  while (!bits.empty() && !bits.back()) bits.pop_back();
  return bits;
}

}  // namespace qstride
