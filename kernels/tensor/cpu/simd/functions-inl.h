// The costly operators, a vector at a time. Highway's functions are good to a few units in the last
// place within a range; the rare element outside it takes the way of operators.h.
#if defined(QSTRIDE_TENSOR_FUNCTIONS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QSTRIDE_TENSOR_FUNCTIONS_INL_H
#undef QSTRIDE_TENSOR_FUNCTIONS_INL_H
#else
#define QSTRIDE_TENSOR_FUNCTIONS_INL_H
#endif

#include <hwy/contrib/math/math-inl.h>

#include <algorithm>
#include <limits>

#include "kernels/tensor/cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qstride::kernels::tensor::cpu::HWY_NAMESPACE {

// The library's scalar functions are as quick as the portable target's vectors.
inline constexpr bool kHasWideFunctions = HWY_TARGET != HWY_EMU128;

template <Unary kOp, class Real>
HWY_INLINE Wide<Real> wide_function(Wide<Real> x) {
  const hn::ScalableTag<Real> tag;
  if constexpr (kOp == Unary::kExp) return hn::Exp(tag, x);
  if constexpr (kOp == Unary::kLog) return hn::Log(tag, x);
  if constexpr (kOp == Unary::kSin) return hn::Sin(tag, x);
  if constexpr (kOp == Unary::kCos) return hn::Cos(tag, x);
  if constexpr (kOp == Unary::kTanh) return hn::Tanh(tag, x);
  if constexpr (kOp == Unary::kSigmoid) {
    return hn::Div(splat<Real>(1), hn::Add(splat<Real>(1), hn::Exp(tag, hn::Neg(x))));
  }
}

template <Unary kOp, class Real>
void apply_function(const Real* in, Real* out, std::int64_t count) {
  constexpr Real kHigh =
      kOp == Unary::kLog ? std::numeric_limits<Real>::max() : (sizeof(Real) == 4 ? 80 : 700);
  constexpr Real kLow = kOp == Unary::kLog ? std::numeric_limits<Real>::min() : -kHigh;
  const hn::ScalableTag<Real> tag;
  Real arguments[kWidth<Real>] = {};
  Real results[kWidth<Real>];
  for (std::int64_t i = 0; i < count; i += kWidth<Real>) {
    const std::int64_t some = std::min<std::int64_t>(kWidth<Real>, count - i);
    const bool full = some == kWidth<Real>;
    if (!full) std::copy_n(in + i, some, arguments);
    const Wide<Real> x = load_wide<Real>(full ? in + i : arguments);
    const Wide<Real> y = wide_function<kOp, Real>(x);
    if (full && hn::AllTrue(tag, hn::And(hn::Ge(x, splat(kLow)), hn::Le(x, splat(kHigh))))) {
      store_wide<Real>(y, out + i);
      continue;
    }
    store_wide<Real>(y, results);
    for (std::int64_t j = i; j < i + some; ++j) {
      out[j] = in[j] >= kLow && in[j] <= kHigh ? results[j - i] : tensor::apply(kOp, in[j]);
    }
  }
}

// The root of the sum of squares, wherever those neither overflow nor lose digits.
template <class Real>
void apply_modulus(const Real* in, Real* out, std::int64_t count) {
  constexpr Real kHigh = sizeof(Real) == 4 ? 0x1p60 : 0x1p500;
  const hn::ScalableTag<Real> tag;
  for (std::int64_t i = 0; i < count; i += kWidth<Real>) {
    if (i + kWidth<Real> <= count) {
      Wide<Real> re;
      Wide<Real> im;
      hn::LoadInterleaved2(tag, in + 2 * i, re, im);
      const Wide<Real> size = hn::Add(hn::Abs(re), hn::Abs(im));
      const auto ample =
          hn::Or(hn::Gt(size, splat<Real>(0x1p12F / kHigh)), hn::Eq(size, hn::Zero(tag)));
      if (hn::AllTrue(tag, hn::And(ample, hn::Lt(size, splat(kHigh))))) {
        store_wide<Real>(hn::Sqrt(hn::MulAdd(re, re, hn::Mul(im, im))), out + i);
        continue;
      }
    }
    for (std::int64_t j = i; j < std::min(count, i + kWidth<Real>); ++j) {
      out[j] = tensor::apply(Unary::kAbs, Complex<Real>{in[2 * j], in[2 * j + 1]}).re;
    }
  }
}

}  // namespace qstride::kernels::tensor::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
