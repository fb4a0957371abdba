// OpenQASM's operators on typed values, in terms of the circuit's operators on words.
#include <bit>
#include <cmath>

#include "circuits/formats/qasm/operand.h"
#include "gates/errors.h"

namespace qstride::qasm {
namespace {

using enum Operator;
using Kind = Type::Kind;

bool is_comparison(Operator op) { return op >= kEqual && op <= kGreaterEqual; }
bool is_bitwise(Operator op) { return op == kBitAnd || op == kBitOr || op == kXor; }
bool is_shift(Operator op) { return op == kShiftLeft || op == kShiftRight; }
bool can_wrap(Operator op) { return op == kAdd || op == kSubtract || op == kMultiply; }

Operand wrapped(Type type, const Expression& value) {
  return {type, Expression::apply(kUint, value, Value(type.width))};
}

Operand untyped(const Expression& value) { return {value.is_real() ? kFloatType : Type{}, value}; }

// Compares the words from `first` to before `last`, by halves, which keeps the formula shallow.
Expression compare_words(Operator op, const Operand& a, const Operand& b, int first, int last) {
  if (last - first == 1) return Expression::apply(op, a.word(first), b.word(first));
  const int middle = (first + last) / 2;
  const Expression low = compare_words(op, a, b, first, middle);
  const auto high = [&](Operator each) { return compare_words(each, a, b, middle, last); };
  if (op == kEqual) return Expression::apply(kAnd, low, high(op));
  if (op == kNotEqual) return Expression::apply(kOr, low, high(op));
  return Expression::apply(kOr, high(op == kLess || op == kLessEqual ? kLess : kGreater),
                           Expression::apply(kAnd, high(kEqual), low));
}

Operand combine_wide(Operator op, const Operand& a, const Operand& b) {
  const Type type = a.type.width >= b.type.width ? a.type : b.type;
  if (is_comparison(op)) {
    return {kBoolType, compare_words(op, a, b, 0, (type.width + kWordBits - 1) / kWordBits)};
  }
  if (is_bitwise(op)) {
    return Operand::of_words(type, [&](int first, int count) {
      return Expression::apply(op, a.field(first, count), b.field(first, count));
    });
  }
  const Value* distance = b.is_wide() ? nullptr : b.low.constant();
  if (!is_shift(op) || distance == nullptr || !b.type.is_integer() || distance->real() < 0) {
    throw InputError("over 64 bits allow only comparisons, bitwise operators and constant shifts");
  }
  const auto moved = static_cast<int>(std::min<double>(distance->real(), type.width));
  return Operand::of_words(type, [&](int first, int count) {
    return a.field(op == kShiftLeft ? first - moved : first + moved, count);
  });
}

// Exact where both are constants. Real if the result is no integer of 64 bits.
Operand integer_power(const Expression& base, const Expression& exponent) {
  const Expression rough = Expression::apply(kPower, base, exponent);
  if (exponent.constant() == nullptr) {
    return {kFloatType, rough, {}, Expression::apply(kGreaterEqual, exponent, Value(0))};
  }
  if (exponent.constant()->real() < 0) return untyped(rough);
  if (rough.constant() == nullptr) return untyped(rough).to({});
  if (std::abs(rough.constant()->real()) >= 0x1p64) return untyped(rough);
  Value result = 1;
  Value square = *base.constant();
  for (std::uint64_t rest = exponent.constant()->word(); rest != 0; rest /= 2) {
    if (rest % 2 == 1) result = compute(kMultiply, result, square);
    square = compute(kMultiply, square, square);
  }
  return Operand::of(result);
}

bool may_be_integer(const Operand& a) { return a.type.is_integer() || a.integer_if; }

// For operands that may both be integers, where only a run can tell.
Operand combine_undecided(Operator op, const Operand& a, const Operand& b, bool as_reals) {
  if (info_of(op).typing == OperatorInfo::Typing::kIntegers) {
    return combine(op, a.as_integer(), b.as_integer());
  }
  Expression value = Expression::apply(op, a.low, b.low);
  if (op == kDivide && as_reals) return untyped(value);
  Expression whole = Expression::apply(kAnd, a.integer_if.value_or(Value(true)),
                                       b.integer_if.value_or(Value(true)));
  if (op == kPower) {
    whole = Expression::apply(kAnd, whole, Expression::apply(kGreaterEqual, b.low, Value(0)));
  } else if (op == kDivide) {
    const Expression fraction = Expression::apply(kRemainder, value, Value(1));
    value = Expression::apply(kSubtract, value, Expression::apply(kMultiply, whole, fraction));
  }
  return {kFloatType, value, {}, whole};
}

Operand combine_durations(Operator op, const Operand& a, const Operand& b) {
  const auto has_length = [](const Operand& x) {
    return x.type.is_duration() && x.type != kDurationType;
  };
  const auto is_factor = [](const Operand& x) {
    return (x.type.is_integer() || x.type == kFloatType) && !x.is_wide() &&
           x.low.constant() != nullptr;
  };
  const auto result = [&](Type type) { return Operand{type, Expression::apply(op, a.low, b.low)}; };
  if (has_length(a) && a.type == b.type) {
    if (is_comparison(op)) return result(kBoolType);
    if (op == kDivide) return result(kFloatType);
    if (op == kAdd || op == kSubtract) return result(a.type);
  }
  if (has_length(a) && is_factor(b) && (op == kMultiply || op == kDivide)) return result(a.type);
  if (is_factor(a) && has_length(b) && op == kMultiply) return result(b.type);
  return {kDurationType};
}

}  // namespace

Operand literal_beside(Operator op, const Operand& literal, Type other) {
  const Value* value = literal.low.constant();
  const bool adapts = other.is_natural() && other.width > 0 && other.width <= kWordBits &&
                      (is_bitwise(op) || can_wrap(op) || op == kDivide) && value != nullptr &&
                      !value->is_real() && !value->is_negative_integer() &&
                      static_cast<int>(std::bit_width(value->word())) <= other.width;
  return adapts ? Operand{{Kind::kUint, other.width}, literal.low} : literal;
}

Operand combine(Operator op, const Operand& a, const Operand& b, bool as_reals) {
  if (op == kAnd || op == kOr) return {kBoolType, Expression::apply(op, a.truth(), b.truth())};
  if (a.type.is_duration() || b.type.is_duration()) return combine_durations(op, a, b);
  if (a.is_wide() || b.is_wide()) return combine_wide(op, a.as_integer(), b.as_integer());
  if (is_comparison(op)) return {kBoolType, Expression::apply(op, a.number(), b.number())};
  if ((a.integer_if || b.integer_if) && may_be_integer(a) && may_be_integer(b)) {
    return combine_undecided(op, a, b, as_reals);
  }

  const Type wider = a.type.width >= b.type.width ? a.type : b.type;
  const bool sums = op == kAdd || op == kSubtract;
  if (a.type.kind == Kind::kAngle && b.type.kind == Kind::kAngle && (sums || is_bitwise(op))) {
    return wrapped(wider, Expression::apply(op, a.to(wider).low, b.to(wider).low));
  }
  if (b.type.kind == Kind::kAngle && a.type.is_integer() && op == kMultiply) {
    return combine(op, b, a);
  }
  const bool scales = a.type.kind == Kind::kAngle && (op == kMultiply || op == kDivide);
  if (b.type.is_integer() &&
      (scales || (is_shift(op) && (a.type.is_unsigned() || a.type.is_natural())))) {
    return wrapped(a.type, Expression::apply(op == kDivide ? kQuotient : op, a.low, b.low));
  }

  const bool integers = a.type.is_integer() && b.type.is_integer();
  if (integers && op == kPower) return integer_power(a.low, b.low);
  if (integers && !as_reals && op == kDivide) op = kQuotient;
  if (op == kXor && !integers) throw InputError("^ takes integers; a power is written **");
  const Expression value = Expression::apply(op, a.number(), b.number());
  if (is_bitwise(op) && a.type.kind == b.type.kind) return {wider, value};
  if (!a.type.is_natural() || !b.type.is_natural()) return untyped(value);
  const Type natural{Kind::kUint, wider.width};
  if (is_bitwise(op)) return {natural, value};
  if (natural.width <= 1 || as_reals) return untyped(value);  // Single bits add up to a count.
  if (op == kQuotient) return {natural, value};
  return can_wrap(op) ? wrapped(natural, value) : untyped(value);
}

Operand transform(Operator op, const Operand& a) {
  if (op == kNot || (op == kInvert && a.type == kBoolType)) {
    return {kBoolType, Expression::apply(kNot, a.truth())};
  }
  if (a.integer_if && (op == kInvert || op == kPopcount)) return transform(op, a.as_integer());
  if ((op == kNegate && a.type.is_duration()) || (a.integer_if && (op == kNegate || op == kAbs))) {
    return {a.type, Expression::apply(op, a.low), {}, a.integer_if};
  }
  if (op == kNegate && a.type.kind == Kind::kAngle) {
    return wrapped(a.type, Expression::apply(op, a.low));
  }
  if (op == kInvert && a.type.is_unsigned()) {
    return Operand::of_words(a.type, [&](int first, int count) {
      return Expression::apply(kUint, Expression::apply(op, a.word(first / kWordBits)),
                               Value(count));
    });
  }
  if (op == kPopcount && a.type.is_unsigned()) {
    std::vector<Expression> counts{Expression::apply(op, a.low)};
    for (const Expression& word : a.high) counts.push_back(Expression::apply(op, word));
    return untyped(Expression::join(kAdd, counts));
  }
  return untyped(Expression::apply(op, a.number()));
}

Operand rotate(const Operand& a, std::int64_t distance) {
  if (!a.type.is_unsigned() || a.type.width == 0)
    throw InputError("only bits and unsigned integers can be rotated");
  const int width = a.type.width;
  const auto left = static_cast<int>((distance % width + width) % width);
  return combine(kBitOr, combine(kShiftLeft, a, Operand::of(left)),
                 combine(kShiftRight, a, Operand::of(width - left)));
}

}  // namespace qstride::qasm
