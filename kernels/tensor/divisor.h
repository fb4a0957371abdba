// Division by a number that is known ahead, as a multiplication (Granlund and Montgomery, 1994).
#pragma once

#include <bit>
#include <cstdint>

namespace qstride::kernels::tensor {

// Exact for dividends and divisors below 2^31.
class Divisor {
 public:
  constexpr Divisor() = default;
  constexpr explicit Divisor(std::uint32_t value)
      : value_(value),
        shift_(std::bit_width(value - 1)),
        factor_(static_cast<std::uint32_t>((std::uint64_t{1} << (32 + shift_)) / value + 1)) {}

  constexpr std::uint32_t value() const { return value_; }

  constexpr std::uint32_t quotient(std::uint32_t dividend) const {
    // The factor's bit 32 is not stored.
    const auto high = static_cast<std::uint32_t>(std::uint64_t{dividend} * factor_ >> 32);
    return (high + dividend) >> shift_;
  }

  // Leaves the quotient in `number` and returns the remainder.
  constexpr std::uint32_t take_digit(std::uint32_t& number) const {
    const std::uint32_t dividend = number;
    number = quotient(dividend);
    return dividend - number * value_;
  }

 private:
  std::uint32_t value_ = 1;
  std::uint32_t shift_ = 0;
  std::uint32_t factor_ = 1;
};

}  // namespace qstride::kernels::tensor
