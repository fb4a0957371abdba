#include "circuits/classical/value.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "gates/errors.h"

namespace qstride {
namespace {

using enum Operator;
using enum OperatorInfo::Typing;
using Wide = __int128;
using UnsignedWide = unsigned __int128;

// clang-format off
constexpr auto kOperators = std::to_array<OperatorInfo>({
    {"||", 2, 1, kToInteger}, {"&&", 2, 2, kToInteger},
    {"|", 2, 3, kIntegers}, {"&", 2, 5, kIntegers},
    {"==", 2, 6, kToInteger}, {"!=", 2, 6, kToInteger},
    {"<", 2, 7, kToInteger}, {"<=", 2, 7, kToInteger},
    {">", 2, 7, kToInteger}, {">=", 2, 7, kToInteger},
    {"<<", 2, 8, kIntegers}, {">>", 2, 8, kIntegers},
    {"+", 2, 9, kWidest}, {"-", 2, 9, kWidest},
    {"*", 2, 10, kWidest}, {"/", 2, 10, kToReal}, {"%", 2, 10, kWidest}, {"**", 2, 12, kToReal},
    {"-", 1, 11, kWidest}, {"!", 1, 11, kToInteger}, {"~", 1, 11, kIntegers},
    {"xor", 2, 0, kIntegers}, {"div", 2, 0, kIntegers}, {"index", 2, 0, kIntegers},
    {"int", 2, 0, kToInteger}, {"uint", 2, 0, kToInteger}, {"popcount", 1, 0, kIntegers},
    {"abs", 1, 0, kWidest}, {"float", 1, 0, kToReal},
    {"floor", 1, 0, kToReal}, {"ceiling", 1, 0, kToReal},
    {"sin", 1, 0, kToReal}, {"cos", 1, 0, kToReal}, {"tan", 1, 0, kToReal},
    {"arcsin", 1, 0, kToReal}, {"arccos", 1, 0, kToReal}, {"arctan", 1, 0, kToReal},
    {"exp", 1, 0, kToReal}, {"log", 1, 0, kToReal}, {"sqrt", 1, 0, kToReal},
});
// clang-format on
static_assert(kOperators.size() == static_cast<std::size_t>(kSqrt) + 1);

Value narrow(UnsignedWide bits) {
  return {static_cast<std::uint64_t>(bits), (bits >> 64 & 1) != 0};
}

Wide widen(Value value) {
  if (!value.is_real()) return value.word() - (value.is_negative_integer() ? Wide{1} << 64 : 0);
  if (std::abs(value.real()) < 0x1p126) return static_cast<Wide>(value.real());
  throw InputError(to_string(value) + " cannot be made an integer");
}

Value wrap(Wide value, Wide width, bool is_signed) {
  if (width < 1 || width > 64) throw InputError("the width of an integer must be from 1 to 64");
  const Wide range = Wide{1} << width;
  value &= range - 1;
  return narrow(is_signed && value >= range / 2 ? value - range : value);
}

Value checked_index(Wide index, Wide size) {
  if (index >= 0 && index < size) return narrow(index);
  throw InputError("the index " + to_string(narrow(index)) + " must be from 0 to " +
                   to_string(narrow(size - 1)) + "; test it first, or mask it");
}

// clang-format off
template <class Number>
Value compare(Operator op, Number a, Number b) {
  switch (op) {
    case kOr: return a != 0 || b != 0;
    case kAnd: return a != 0 && b != 0;
    case kNot: return a == 0;
    case kEqual: return a == b;
    case kNotEqual: return a != b;
    case kLess: return a < b;
    case kLessEqual: return a <= b;
    case kGreater: return a > b;
    default: return a >= b;
  }
}

Value on_reals(Operator op, double a, double b) {
  switch (op) {
    case kAdd: return a + b;
    case kSubtract: return a - b;
    case kMultiply: return a * b;
    case kDivide: return a / b;
    case kRemainder: return std::fmod(a, b);
    case kPower: return std::pow(a, b);
    case kNegate: return -a;
    case kAbs: return std::abs(a);
    case kFloat: return a;
    case kFloor: return std::floor(a);
    case kCeiling: return std::ceil(a);
    case kSin: return std::sin(a);
    case kCos: return std::cos(a);
    case kTan: return std::tan(a);
    case kArcsin: return std::asin(a);
    case kArccos: return std::acos(a);
    case kArctan: return std::atan(a);
    case kExp: return std::exp(a);
    case kLog: return std::log(a);
    case kSqrt: return std::sqrt(a);
    default: return compare(op, a, b);
  }
}

Value on_integers(Operator op, Wide a, Wide b) {
  if (b == 0 && (op == kQuotient || op == kRemainder)) throw InputError("division by zero");
  if (b < 0 && (op == kShiftLeft || op == kShiftRight)) throw InputError("a shift is negative");
  const auto bits = static_cast<UnsignedWide>(a);
  switch (op) {
    case kBitOr: return narrow(a | b);
    case kBitAnd: return narrow(a & b);
    case kXor: return narrow(a ^ b);
    case kInvert: return narrow(~a);
    case kShiftLeft: return narrow(bits << std::min<Wide>(b, 65));
    case kShiftRight: return narrow(a >> std::min<Wide>(b, 65));
    case kAdd: return narrow(a + b);
    case kSubtract: return narrow(a - b);
    case kMultiply: return narrow(bits * b);
    case kQuotient: return narrow(a / b);
    case kRemainder: return narrow(a % b);
    case kInRange: return checked_index(a, b);
    case kNegate: return narrow(-a);
    case kAbs: return narrow(a < 0 ? -a : a);
    case kPopcount: return std::popcount(static_cast<std::uint64_t>(a));
    default: return compare(op, a, b);
  }
}
// clang-format on

}  // namespace

std::span<const OperatorInfo> operator_table() { return kOperators; }

std::string to_string(Value value) {
  if (!value.is_real()) {
    if (!value.is_negative_integer()) return std::to_string(value.word());
    return value.word() == 0 ? "-18446744073709551616" : '-' + std::to_string(-value.word());
  }
  std::array<char, 32> digits{};
  std::string text(digits.data(), std::to_chars(digits.begin(), digits.end(), value.real()).ptr);
  return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
}

Value compute(Operator op, Value a, Value b) {
  if (op == kInt || op == kUint) return wrap(widen(a), widen(b), op == kInt);
  if (a.is_real() || b.is_real() || info_of(op).typing == kToReal) {
    return on_reals(op, a.real(), b.real());
  }
  return on_integers(op, widen(a), widen(b));
}

}  // namespace qstride
