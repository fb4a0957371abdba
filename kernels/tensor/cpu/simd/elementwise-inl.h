// The operators on dense arrays. The compiler vectorises the loops over those of operators.h.
#if defined(QSTRIDE_TENSOR_ELEMENTWISE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QSTRIDE_TENSOR_ELEMENTWISE_INL_H
#undef QSTRIDE_TENSOR_ELEMENTWISE_INL_H
#else
#define QSTRIDE_TENSOR_ELEMENTWISE_INL_H
#endif

#include <algorithm>

#include "kernels/tensor/cpu/simd/convert-inl.h"
#include "kernels/tensor/cpu/simd/functions-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qstride::kernels::tensor::cpu::HWY_NAMESPACE {

// Complex numbers are read and written by their parts, which the vectoriser follows better.
template <class Real>
HWY_INLINE Complex<Real> complex_at(const Real* parts, std::int64_t i) {
  return {parts[2 * i], parts[2 * i + 1]};
}

template <class Real>
HWY_INLINE void put_complex(Complex<Real> z, Real* parts, std::int64_t i) {
  parts[2 * i] = z.re;
  parts[2 * i + 1] = z.im;
}

template <class Real>
HWY_INLINE void apply_real(Unary op, const Real* in, Real* out, std::int64_t count) {
#pragma omp simd
  for (std::int64_t i = 0; i < count; ++i) out[i] = tensor::apply(op, in[i]);
}

template <class Real>
HWY_INLINE void apply_complex(Unary op, const Real* in, Real* out, std::int64_t count) {
  const bool real_result = !is_complex(result_type(op, Type::kComplex64));
#pragma omp simd
  for (std::int64_t i = 0; i < count; ++i) {
    const Complex<Real> z = tensor::apply(op, complex_at(in, i));
    if (real_result) {
      out[i] = z.re;
    } else {
      put_complex(z, out, i);
    }
  }
}

// The cheap operators get a loop each.
template <class Real>
void apply_as(Unary op, bool complex, const void* from, void* to, std::int64_t count) {
  using enum Unary;
  const auto* in = static_cast<const Real*>(from);
  auto* out = static_cast<Real*>(to);
  if (op == kNegative) return apply_real(kNegative, in, out, complex ? 2 * count : count);
  if (complex) {
    if (op == kConjugate) return apply_complex(kConjugate, in, out, count);
    if (op == kAbs2) return apply_complex(kAbs2, in, out, count);
    if (op == kReal) return apply_complex(kReal, in, out, count);
    if (op == kImag) return apply_complex(kImag, in, out, count);
    if (op == kSquare) return apply_complex(kSquare, in, out, count);
    if (op == kReciprocal) return apply_complex(kReciprocal, in, out, count);
    if (op == kAbs) return apply_modulus(in, out, count);
    return apply_complex(op, in, out, count);
  }
  if (op == kAbs) return apply_real(kAbs, in, out, count);
  if (op == kAbs2 || op == kSquare) return apply_real(kSquare, in, out, count);
  if (op == kReciprocal) return apply_real(kReciprocal, in, out, count);
  if (op == kSqrt) return apply_real(kSqrt, in, out, count);
  if (op == kRelu) return apply_real(kRelu, in, out, count);
  if constexpr (kHasWideFunctions) {
    if (op == kExp) return apply_function<kExp>(in, out, count);
    if (op == kLog) return apply_function<kLog>(in, out, count);
    if (op == kSin) return apply_function<kSin>(in, out, count);
    if (op == kCos) return apply_function<kCos>(in, out, count);
    if (op == kTanh) return apply_function<kTanh>(in, out, count);
    if (op == kSigmoid) return apply_function<kSigmoid>(in, out, count);
  }
  for (std::int64_t i = 0; i < count; ++i) out[i] = tensor::apply(op, in[i]);
}

inline void apply_all(Unary op, Type type, const void* in, void* out, std::int64_t count) {
  (real_type(type) == Type::kFloat32 ? apply_as<float> : apply_as<double>)(op, is_complex(type), in,
                                                                           out, count);
}

template <class Real>
HWY_INLINE void join_real(Binary op, const Real* a, const Real* b, Real* out, std::int64_t count) {
#pragma omp simd
  for (std::int64_t i = 0; i < count; ++i) out[i] = join(op, a[i], b[i]);
}

template <class Real>
void join_as(Binary op, bool complex, const void* first, const void* second, void* to,
             std::int64_t count) {
  using enum Binary;
  const auto* a = static_cast<const Real*>(first);
  const auto* b = static_cast<const Real*>(second);
  auto* out = static_cast<Real*>(to);
  if (op == kSum) return join_real(kSum, a, b, out, complex ? 2 * count : count);
  if (op == kMax) return join_real(kMax, a, b, out, count);
  if (op == kMin) return join_real(kMin, a, b, out, count);
  if (!complex) return join_real(kProduct, a, b, out, count);
#pragma omp simd
  for (std::int64_t i = 0; i < count; ++i) put_complex(complex_at(a, i) * complex_at(b, i), out, i);
}

inline void join_all(Binary op, Type type, const void* a, const void* b, void* out,
                     std::int64_t count) {
  (real_type(type) == Type::kFloat32 ? join_as<float> : join_as<double>)(op, is_complex(type), a, b,
                                                                         out, count);
}

template <class Real>
void scale_as(Binary op, bool complex, std::complex<double> constant, const void* from, void* to,
              std::int64_t count) {
  const auto* in = static_cast<const Real*>(from);
  auto* out = static_cast<Real*>(to);
  const Complex<Real> factor{static_cast<Real>(constant.real()),
                             static_cast<Real>(constant.imag())};
  const std::int64_t reals = complex ? 2 * count : count;
  if (op == Binary::kSum) {  // NOLINT(bugprone-branch-clone): it does not look into the loops.
#pragma omp simd
    for (std::int64_t i = 0; i < reals; ++i) out[i] = factor.re + in[i];
  } else if (constant.imag() == 0) {
#pragma omp simd
    for (std::int64_t i = 0; i < reals; ++i) out[i] = factor.re * in[i];
  } else {
#pragma omp simd
    for (std::int64_t i = 0; i < count; ++i) put_complex(factor * complex_at(in, i), out, i);
  }
}

inline void scale_all(Binary op, Type type, std::complex<double> constant, const void* in,
                      void* out, std::int64_t count) {
  (real_type(type) == Type::kFloat32 ? scale_as<float> : scale_as<double>)(op, is_complex(type),
                                                                           constant, in, out,
                                                                           count);
}

// An element is kParts real numbers, which are folded apart.
template <class Real, Binary kOp, int kParts = 1, bool kWeighted = false>
void fold_parts(const Real* in, const Real* weights, Real* out, std::int64_t rows,
                std::int64_t length) {
  constexpr int kChains = 4;
  constexpr int kStep = kWidth<Real>;
  const auto take = [=](std::int64_t i, Wide<Real> chain) HWY_ATTR {
    const Wide<Real> x = load_wide<Real>(in + i);
    return kWeighted ? hn::MulAdd(x, load_wide<Real>(weights + i), chain)
                     : join_wide(kOp, x, chain);
  };
  for (std::int64_t row = 0, i = 0; row < rows; ++row, out += kParts) {
    const std::int64_t end = i + length * kParts;
    Wide<Real> chains[kChains];
    chains[0] = chains[1] = chains[2] = chains[3] = splat(identity<Real>(kOp));
    for (; i + kChains * kStep <= end; i += kChains * kStep) {
#pragma GCC unroll 4
      for (int c = 0; c < kChains; ++c) chains[c] = take(i + c * kStep, chains[c]);
    }
    for (; i + kStep <= end; i += kStep) chains[0] = take(i, chains[0]);
    Real lanes[kStep];
    store_wide<Real>(
        join_wide(kOp, join_wide(kOp, chains[0], chains[1]), join_wide(kOp, chains[2], chains[3])),
        lanes);
#pragma GCC unroll 4
    for (int half = kStep / 2; half >= kParts; half /= 2) {
#pragma GCC unroll 8
      for (int j = 0; j < half; ++j) lanes[j] = join(kOp, lanes[j], lanes[j + half]);
    }
    for (; i < end; i += kParts) {
      for (int j = 0; j < kParts; ++j)
        lanes[j] = join(kOp, lanes[j], kWeighted ? in[i] * weights[i] : in[i + j]);
    }
    std::copy_n(lanes, kParts, out);
  }
}

template <class Real>
void fold_as(Binary op, bool complex, const void* in, const void* weights, void* out,
             std::int64_t rows, std::int64_t length) {
  using enum Binary;
  constexpr std::array kLoops{&fold_parts<Real, kSum>, &fold_parts<Real, kProduct>,
                              &fold_parts<Real, kMax>, &fold_parts<Real, kMin>};
  auto loop = complex ? &fold_parts<Real, kSum, 2> : kLoops[static_cast<int>(op)];
  if (weights) loop = &fold_parts<Real, kSum, 1, true>;
  loop(static_cast<const Real*>(in), static_cast<const Real*>(weights), static_cast<Real*>(out),
       rows, length);
}

inline void fold_rows(Binary op, Type type, const void* in, const void* weights, void* out,
                      std::int64_t rows, std::int64_t length) {
  (real_type(type) == Type::kFloat32 ? fold_as<float> : fold_as<double>)(op, is_complex(type), in,
                                                                         weights, out, rows,
                                                                         length);
}

}  // namespace qstride::kernels::tensor::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
