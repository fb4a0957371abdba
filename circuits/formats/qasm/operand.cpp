// Conversions between OpenQASM's classical types.
#include "circuits/formats/qasm/operand.h"

#include <cmath>
#include <numbers>

#include "gates/errors.h"
#include "gates/spelling.h"

namespace qstride::qasm {
namespace {

using enum Operator;
using Kind = Type::Kind;

double angle_step(int width) { return std::ldexp(2 * std::numbers::pi, -width); }

Expression shifted_right(const Expression& word, int distance) {
  if (distance == 0) return word;
  return Expression::apply(distance > 0 ? kShiftRight : kShiftLeft, word,
                           Value(std::abs(distance)));
}

void check_has_value(const Operand& operand) {
  if (operand.type.kind == Kind::kDuration) {
    throw InputError(
        "a duration has no value in a simulation; it may serve for timing, and constant ones of "
        "like units may be compared or divided");
  }
}

}  // namespace

Operand Operand::of_bits(const std::vector<bool>& bits, Type type) {
  return of_words(type, [&](int first, int count) {
    std::uint64_t word = 0;
    for (int i = 0; i < count && first + i < std::ssize(bits); ++i) {
      if (bits[first + i]) word |= std::uint64_t{1} << i;
    }
    return Expression(word);
  });
}

Expression Operand::word(std::size_t index) const {
  return index == 0 ? low : index <= high.size() ? high[index - 1] : Expression();
}

Expression Operand::field(int first, int count) const {
  if (first + count <= 0) return {};
  if (first == 0 && count >= type.width && type.is_unsigned()) return low;
  const int index = std::max(first, 0) / kWordBits;
  const int offset = first - index * kWordBits;
  Expression bits = shifted_right(word(index), offset);
  if (offset + count > kWordBits && index < std::ssize(high)) {
    bits = Expression::apply(kBitOr, bits, shifted_right(word(index + 1), offset - kWordBits));
  }
  return Expression::apply(kUint, bits, Value(count));
}

Expression Operand::truth() const {
  check_has_value(*this);
  if (type.width == 1 && type.kind != Kind::kInt) return low;
  std::vector<Expression> words = high;
  words.push_back(low);
  return Expression::apply(kNotEqual, Expression::join(kBitOr, words), Value(0));
}

Expression Operand::number() const {
  check_has_value(*this);
  if (is_wide()) {
    throw InputError("a number has at most 64 bits, but this has " + std::to_string(type.width));
  }
  if (type.kind != Kind::kAngle) return low;
  return Expression::apply(kMultiply, low, Value(angle_step(type.width)));
}

Operand Operand::as_integer() const {
  if (!integer_if) return *this;
  return {{}, Expression::apply(kQuotient, to({}).low, *integer_if)};
}

Operand Operand::to(Type target) const {
  if ((target == type && !integer_if) || (target.is_duration() && type.is_duration())) return *this;
  if (target.kind == Kind::kDuration) return {target};
  if (target.kind == Kind::kBool) return {target, truth()};
  if (target.kind == Kind::kFloat) {
    const Expression value = number();
    return {target, value.is_real() ? value : Expression::apply(kFloat, value)};
  }
  check_has_value(*this);
  if (target.kind == Kind::kAngle && type.kind != Kind::kBit) {
    const Expression steps =
        type.kind == Kind::kAngle
            ? shifted_right(low, type.width - target.width)
            : Expression::apply(
                  kFloor,
                  Expression::apply(
                      kAdd, Expression::apply(kDivide, number(), Value(angle_step(target.width))),
                      Value(0.5)));
    return {target, Expression::apply(kUint, steps, Value(target.width))};
  }
  if (target.kind == Kind::kBit && type.kind == Kind::kBit) {
    throw InputError("expected " + count_of(target.width, "bit") + ", but got " +
                     std::to_string(type.width));
  }
  if (target.kind == Kind::kInt) {
    return {target, Expression::apply(kInt, low, Value(target.width))};
  }
  return of_words(target, [&](int first, int count) { return field(first, count); });
}

}  // namespace qstride::qasm
