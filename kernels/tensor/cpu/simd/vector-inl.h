// Arithmetic on vectors of real numbers, or of complex ones with their parts side by side. Like
// every file of this folder, it is included once for each Highway target.
#if defined(QSTRIDE_TENSOR_VECTOR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QSTRIDE_TENSOR_VECTOR_INL_H
#undef QSTRIDE_TENSOR_VECTOR_INL_H
#else
#define QSTRIDE_TENSOR_VECTOR_INL_H
#endif

#include <hwy/highway.h>

#include <cstddef>

#include "kernels/tensor/cpu/routines.h"
#include "kernels/tensor/operators.h"

HWY_BEFORE_NAMESPACE();
namespace qstride::kernels::tensor::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr int kVectorBytes = hn::MaxLanes(hn::ScalableTag<std::uint8_t>());

template <class Real>
using Wide = hn::Vec<hn::ScalableTag<Real>>;

template <class Real>
inline constexpr int kWidth = kVectorBytes / sizeof(Real);

template <class Real>
HWY_INLINE Wide<Real> load_wide(const void* at) {
  return hn::LoadU(hn::ScalableTag<Real>(), static_cast<const Real*>(at));
}

template <class Real>
HWY_INLINE void store_wide(Wide<Real> vector, void* at) {
  hn::StoreU(vector, hn::ScalableTag<Real>(), static_cast<Real*>(at));
}

template <class Real>
HWY_INLINE Wide<Real> splat(Real value) {
  return hn::Set(hn::ScalableTag<Real>(), value);
}

template <class V>
HWY_INLINE V conjugated(V z) {
  return hn::OddEven(hn::Neg(z), z);
}

template <class V>
HWY_INLINE V times_i(V z) {
  return hn::Reverse2(hn::DFromV<V>(), conjugated(z));
}

// As join() does on real numbers.
template <class V>
HWY_INLINE V join_wide(Binary op, V a, V b) {
  if (op == Binary::kSum) return hn::Add(a, b);
  if (op == Binary::kProduct) return hn::Mul(a, b);
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  // These give b if either is NaN, and a lane of ones is a NaN.
  const V extreme = op == Binary::kMax ? hn::Max(a, b) : hn::Min(a, b);
  return hn::Or(extreme, hn::VecFromMask(hn::DFromV<V>(), hn::IsNaN(a)));
#else
  const auto wins = op == Binary::kMax ? hn::Gt(a, b) : hn::Lt(a, b);
  return hn::IfThenElse(hn::Or(wins, hn::IsNaN(a)), a, b);
#endif
}

}  // namespace qstride::kernels::tensor::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
