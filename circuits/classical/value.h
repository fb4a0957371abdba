// The numbers of classical computation, and the operators on them.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace qstride {

// A real number, or an integer from -2^64 to 2^64 - 1, so that signed and unsigned words both fit.
// Integer arithmetic that leaves this range keeps the low 65 bits. Truth is the integer 0 or 1.
class Value {
 public:
  Value() = default;
  Value(double real) : word_(std::bit_cast<std::uint64_t>(real)), real_(true) {}
  template <std::integral Integer>
  Value(Integer integer)
      : word_(static_cast<std::uint64_t>(integer)),
        negative_(std::signed_integral<Integer> && static_cast<std::int64_t>(integer) < 0) {}
  Value(std::uint64_t word, bool negative) : word_(word), negative_(negative) {}

  bool is_real() const { return real_; }
  bool is_negative_integer() const { return negative_; }
  bool is_true() const { return real() != 0; }

  // An integer's low bits in two's complement, or the bits of a double.
  std::uint64_t word() const { return word_; }

  double real() const {
    if (real_) return std::bit_cast<double>(word_);
    if (!negative_) return static_cast<double>(word_);
    return word_ == 0 ? -0x1p64 : -static_cast<double>(-word_);
  }

  bool operator==(const Value&) const = default;

 private:
  std::uint64_t word_ = 0;
  bool real_ = false;
  bool negative_ = false;
};

// The shortest text that reads back the same. A real always has a point or an exponent.
std::string to_string(Value value);

// The order is that of operator_table().
// clang-format off
enum class Operator : std::uint8_t {
  kOr, kAnd, kBitOr, kBitAnd, kEqual, kNotEqual, kLess, kLessEqual, kGreater, kGreaterEqual,
  kShiftLeft, kShiftRight, kAdd, kSubtract, kMultiply, kDivide, kRemainder, kPower,
  kNegate, kNot, kInvert,
  kXor, kQuotient, kInRange, kInt, kUint, kPopcount, kAbs, kFloat, kFloor, kCeiling,
  kSin, kCos, kTan, kArcsin, kArccos, kArctan, kExp, kLog, kSqrt,
};
// clang-format on

// kDivide and kPower always give a real. kQuotient and kRemainder round towards zero. kInt and
// kUint drop a fraction, and wrap the first operand to the width, 1 to 64, that the second gives.
// kInRange gives the first operand, which must be from 0 to below the second.
struct OperatorInfo {
  enum class Typing : std::uint8_t {
    kIntegers,   // Takes and gives integers.
    kToInteger,  // Takes anything.
    kToReal,     // Takes anything.
    kWidest,     // Gives a real if it takes one.
  };

  std::string_view text;
  int operands;
  int precedence;  // Higher binds tighter; 0 for a function.
  Typing typing;
};

std::span<const OperatorInfo> operator_table();
inline const OperatorInfo& info_of(Operator op) { return operator_table()[static_cast<int>(op)]; }

// The operands must have types that the operator takes. Throws InputError for an integer division
// by zero, a negative shift, an index out of range, or a real that no integer can hold.
Value compute(Operator op, Value a, Value b = {});

}  // namespace qstride
