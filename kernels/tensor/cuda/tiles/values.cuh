// The arithmetic of the tiled kernels, on a few values at a time. Types and operators are chosen
// at run time, once for each such batch, so that a kernel is compiled only once for each type of
// value: float, double, or a Complex of either.
#pragma once

#include <cuda_fp16.h>

#include <array>
#include <complex>
#include <type_traits>

#include "kernels/tensor/jobs.h"
#include "kernels/tensor/operators.h"

namespace qstride::kernels::tensor::cuda::tiles {

template <class Value>
inline constexpr bool kIsComplex = false;
template <class Real>
inline constexpr bool kIsComplex<Complex<Real>> = true;

template <class Real>
__device__ Real real_part(Real x) {
  return x;
}
template <class Real>
__device__ Real real_part(Complex<Real> z) {
  return z.re;
}

template <class Value>
using RealOf = decltype(real_part(Value()));

template <class To, class From>
__device__ To convert(From from) {
  if constexpr (kIsComplex<To> && kIsComplex<From>) {
    return {convert<RealOf<To>>(from.re), convert<RealOf<To>>(from.im)};
  } else if constexpr (kIsComplex<To>) {
    return {convert<RealOf<To>>(from), convert<RealOf<To>>(0.0F)};
  } else if constexpr (std::is_same_v<RealOf<From>, __half>) {
    return __half2float(real_part(from));
  } else {
    return static_cast<To>(real_part(from));
  }
}

// Calls `body` with a value of the type, which must be one that Value holds.
template <class Value, class Body>
__device__ __forceinline__ void with_type(Type type, Body body) {
  constexpr bool kDouble = sizeof(RealOf<Value>) == sizeof(double);
  const auto with_real = [&](auto real) {
    if constexpr (kIsComplex<Value>) {
      if (is_complex(type)) return body(Complex<decltype(real)>());
    }
    body(real);
  };
  if (type == Type::kFloat16 || type == Type::kComplex32) return with_real(__half());
  if constexpr (kDouble) {
    if (type == Type::kFloat64 || type == Type::kComplex128) return with_real(0.0);
  }
  with_real(0.0F);
}

template <int kCount, class Body>
__device__ __forceinline__ void unrolled(Body body) {
#pragma unroll
  for (int i = 0; i < kCount; ++i) body(i);
}

// Out of line, so that the long operators are compiled once and cost the others no registers.
template <class Value>
__device__ __noinline__ Value apply_any(Unary op, Value value) {
  return apply(op, value);
}

// With `real`, here and below, the values are real numbers even if their type is complex.
template <class Value, std::size_t kCount>
__device__ __forceinline__ void apply_each(Unary op, bool real, std::array<Value, kCount>& values) {
  const auto each = [&](auto function) {
    unrolled<kCount>([&](int i) { values[i] = function(values[i]); });
  };
  if (op == Unary::kIdentity) return;
  if (kIsComplex<Value> && real) {
    each([&](Value x) { return convert<Value>(apply_any(op, real_part(x))); });
  } else if (op == Unary::kConjugate) {
    each([](Value x) { return apply(Unary::kConjugate, x); });
  } else if (op == Unary::kAbs2) {
    each([](Value x) { return apply(Unary::kAbs2, x); });
  } else if (op == Unary::kSquare) {
    each([](Value x) { return apply(Unary::kSquare, x); });
  } else if (op == Unary::kNegative) {
    each([](Value x) { return apply(Unary::kNegative, x); });
  } else if (op == Unary::kRelu && !kIsComplex<Value>) {
    each([](Value x) { return apply(Unary::kRelu, x); });
  } else if (op == Unary::kAbs && !kIsComplex<Value>) {
    each([](Value x) { return apply(Unary::kAbs, x); });
  } else {
    each([&](Value x) { return apply_any(op, x); });
  }
}

template <class Value, std::size_t kCount>
__device__ __forceinline__ void join_each(Binary op, bool real, std::array<Value, kCount>& values,
                                          const std::array<Value, kCount>& others) {
  const auto on_reals = [&](Binary known) {
    unrolled<kCount>([&](int i) {
      values[i] = convert<Value>(join(known, real_part(values[i]), real_part(others[i])));
    });
  };
  if (op == Binary::kSum) {
    unrolled<kCount>([&](int i) { values[i] = values[i] + others[i]; });
  } else if (op == Binary::kMax) {
    on_reals(Binary::kMax);
  } else if (op == Binary::kMin) {
    on_reals(Binary::kMin);
  } else if (!kIsComplex<Value> || real) {
    on_reals(Binary::kProduct);
  } else {
    unrolled<kCount>([&](int i) { values[i] = values[i] * others[i]; });
  }
}

template <class Real>
struct Scale {
  Scale() = default;
  explicit Scale(std::complex<double> value)
      : factor{static_cast<Real>(value.real()), static_cast<Real>(value.imag())},
        applies(value != 1.0),
        complex(value.imag() != 0) {}

  template <class Value, std::size_t kCount>
  __device__ __forceinline__ void multiply(std::array<Value, kCount>& values) const {
    if (!applies) return;
    if constexpr (kIsComplex<Value>) {
      if (complex) return unrolled<kCount>([&](int i) { values[i] = factor * values[i]; });
    }
    unrolled<kCount>([&](int i) { values[i] = factor.re * values[i]; });
  }

  Complex<Real> factor{1, 0};
  bool applies = false;
  bool complex = false;
};

}  // namespace qstride::kernels::tensor::cuda::tiles
