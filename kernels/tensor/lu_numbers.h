// The arithmetic of pivots and determinants, for host and device code alike. T is float, double or
// a Complex of either. Powers of two are kept apart, so that nothing overflows or underflows.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <type_traits>

#include "kernels/tensor/operators.h"

namespace qstride::kernels::tensor::lu {

template <class T>
inline constexpr bool kComplex = !std::is_floating_point_v<T>;

template <class T>
using RealOf = std::conditional_t<sizeof(T) == (kComplex<T> ? 8 : 4), float, double>;

template <class T>
QSTRIDE_ANYWHERE T from_parts(RealOf<T> re, [[maybe_unused]] RealOf<T> im) {
  if constexpr (kComplex<T>) {
    return {re, im};
  } else {
    return re;
  }
}

template <class T>
QSTRIDE_ANYWHERE T not_a_number() {
  constexpr auto kNan = std::numeric_limits<RealOf<T>>::quiet_NaN();
  return from_parts<T>(kNan, kNan);
}

template <class T>
QSTRIDE_ANYWHERE RealOf<T> squared(T x) {
  if constexpr (kComplex<T>) {
    return x.re * x.re + x.im * x.im;
  } else {
    return x * x;
  }
}

// The leading 32 bits of the larger part, without the sign. They rank numbers by size, NaN first.
template <class T>
QSTRIDE_ANYWHERE std::int32_t leading_bits(T x) {
  if constexpr (kComplex<T>) {
    const std::int32_t re = leading_bits(x.re);
    const std::int32_t im = leading_bits(x.im);
    return re > im ? re : im;
  } else if constexpr (sizeof(T) == 4) {
    return std::bit_cast<std::int32_t>(x) & 0x7fffffff;
  } else {
    return static_cast<std::int32_t>(std::bit_cast<std::int64_t>(x) >> 32) & 0x7fffffff;
  }
}

// x = unit * 2^exponent, and scale = 2^-exponent. The larger part of the unit is in [1, 2), but at
// the ends of the range, where the scale must stay a normal number: there it is in [epsilon, 4).
template <class T>
struct Scaled {
  using Real = RealOf<T>;

  QSTRIDE_ANYWHERE explicit Scaled(T x) {
    constexpr int kBias = std::numeric_limits<Real>::max_exponent - 1;
    constexpr int kShift = (std::numeric_limits<Real>::digits - 1) % 32;
    const int field = 2 * kBias - (leading_bits(x) >> kShift);
    const int normal = field < 1 ? 1 : field;
    if constexpr (sizeof(Real) == 4) {
      scale = std::bit_cast<float>(normal << kShift);
    } else {
      scale = std::bit_cast<double>(std::int64_t{normal << kShift} << 32);
    }
    unit = scale * x;
    exponent = kBias - normal;
  }

  // y / x is (scale * y) * this. It is 0 for an x of 0, so that a singular matrix makes no NaN.
  QSTRIDE_ANYWHERE T unit_reciprocal() const {
    if constexpr (kComplex<T>) {
      const Real square = squared(unit);
      return 1 / (square == 0 ? 1 : square) * T{unit.re, -unit.im};
    } else {
      const Real inverse = 1 / (unit == 0 ? 1 : unit);
      return unit == 0 ? 0 : inverse;
    }
  }

  T unit;
  Real scale;
  int exponent;
};

template <class T>
QSTRIDE_ANYWHERE RealOf<T> modulus(T x) {
  if constexpr (kComplex<T>) {
    const Scaled<T> scaled(x);
    return std::sqrt(squared(scaled.unit)) / scaled.scale;
  } else {
    return std::fabs(x);
  }
}

// The larger of a norm so far and one more column's sum, which counts as inf if it is NaN.
template <class Real>
QSTRIDE_ANYWHERE Real widest(Real norm, Real sum) {
  if (sum <= norm) return norm;
  return sum > norm ? sum : kInfinity<Real>;
}

// A product of pivots: unit * 2^exponent.
template <class T>
struct Determinant {
  using Real = RealOf<T>;

  QSTRIDE_ANYWHERE void multiply(T factor, int factor_exponent) {
    const Scaled<T> product(unit * factor);
    unit = product.unit;
    exponent += product.exponent + factor_exponent;
  }
  QSTRIDE_ANYWHERE void multiply(const Scaled<T>& pivot) { multiply(pivot.unit, pivot.exponent); }
  QSTRIDE_ANYWHERE void negate_if(bool odd) { unit = (odd ? Real{-1} : Real{1}) * unit; }

  // Elimination carries a NaN or an inf from anywhere in a matrix into a pivot.
  QSTRIDE_ANYWHERE bool finite() const { return squared(unit) < kInfinity<Real>; }
  QSTRIDE_ANYWHERE bool regular() const { return finite() && squared(unit) > 0; }

  T unit = from_parts<T>(1, 0);
  int exponent = 0;
};

}  // namespace qstride::kernels::tensor::lu
