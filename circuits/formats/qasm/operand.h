// OpenQASM's classical values: an expression of the circuit, with the language's type.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "circuits/classical/expression.h"

namespace qstride::qasm {

struct Type {
  // A kAngle is held as an unsigned count of 2 pi / 2^width. A kDuration has its unit in place
  // of a width, and a value only if that is a constant.
  enum class Kind : std::uint8_t { kBit, kUint, kAngle, kInt, kBool, kFloat, kDuration };

  Kind kind = Kind::kInt;
  int width = kWordBits;

  bool is_unsigned() const { return kind <= Kind::kAngle; }
  bool is_integer() const { return kind <= Kind::kBool && kind != Kind::kAngle; }
  bool is_natural() const { return is_integer() && kind != Kind::kInt; }
  bool is_duration() const { return kind == Kind::kDuration; }
  bool operator==(const Type&) const = default;
};

inline constexpr Type kBoolType{Type::Kind::kBool, 1};
inline constexpr Type kFloatType{Type::Kind::kFloat};
inline constexpr Type kDurationType{Type::Kind::kDuration};  // Of no known length.
inline constexpr Type kNanosecondsType{Type::Kind::kDuration, 1};
inline constexpr Type kTicksType{Type::Kind::kDuration, 2};  // In dt.

// All functions on operands throw InputError.
struct Operand {
  Type type;
  Expression low{};                // The value, or the first 64 bits of a wide one.
  std::vector<Expression> high{};  // The other words, of a type wider than 64 bits.

  // A power of integers is an integer unless its exponent is negative. Where the reader cannot
  // tell, it is held as a float, with the condition under which it counts as an integer.
  std::optional<Expression> integer_if{};

  static Operand of(Value value) { return {value.is_real() ? kFloatType : Type{}, value}; }
  static Operand of_bits(const std::vector<bool>& bits, Type type);

  // Fills a type with what `word(first bit, count)` gives for each 64 bits of it.
  template <class Word>
  static Operand of_words(Type type, const Word& word) {
    Operand result{type, word(0, std::min(type.width, kWordBits))};
    for (int first = kWordBits; first < type.width; first += kWordBits) {
      result.high.push_back(word(first, std::min(type.width - first, kWordBits)));
    }
    return result;
  }

  bool is_wide() const { return !high.empty(); }
  Expression word(std::size_t index) const;  // 0 beyond the last.

  // Up to 64 bits as an unsigned number. Those before the first or after the last are 0.
  Expression field(int first, int count) const;

  Expression truth() const;
  Expression number() const;  // An integer or a real, and for an angle its radians.
  Operand to(Type target) const;

  // Settles `integer_if` for a use that takes only integers. A run in which it fails stops.
  Operand as_integer() const;
};

// With `as_reals`, integers divide into a real, and their sums and products do not wrap.
Operand combine(Operator op, const Operand& a, const Operand& b, bool as_reals = false);

// A literal as an operand of `op`: it takes the width of an unsigned `other`, if it fits.
Operand literal_beside(Operator op, const Operand& literal, Type other);

// For an operator or a function of one operand.
Operand transform(Operator op, const Operand& a);

// Towards the high bits, for a positive distance.
Operand rotate(const Operand& a, std::int64_t distance);

}  // namespace qstride::qasm
