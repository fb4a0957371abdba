// Vectors of real or complex numbers, with what elimination does to them.
#if defined(QSTRIDE_LU_VECTOR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QSTRIDE_LU_VECTOR_INL_H
#undef QSTRIDE_LU_VECTOR_INL_H
#else
#define QSTRIDE_LU_VECTOR_INL_H
#endif

#include <hwy/highway.h>

#include "kernels/tensor/cpu/lu.h"

HWY_BEFORE_NAMESPACE();
namespace qstride::kernels::tensor::lu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
struct Vector {
  using Real = RealOf<T>;
  using Tag = hn::CappedTag<Real, kMostLanes>;
  using Part = hn::Vec<Tag>;

  static constexpr int kLanes = static_cast<int>(hn::MaxLanes(Tag{}));

  static HWY_INLINE Vector load(const Real* at, std::int64_t imaginary) {
    return {hn::LoadU(Tag{}, at), kComplex<T> ? hn::LoadU(Tag{}, at + imaginary) : hn::Zero(Tag{})};
  }

  static HWY_INLINE Vector all(T x) {
    if constexpr (kComplex<T>) {
      return {hn::Set(Tag{}, x.re), hn::Set(Tag{}, x.im)};
    } else {
      return {hn::Set(Tag{}, x), hn::Zero(Tag{})};
    }
  }

  HWY_INLINE void store(Real* at, [[maybe_unused]] std::int64_t imaginary) const {
    hn::StoreU(re, Tag{}, at);
    if constexpr (kComplex<T>) hn::StoreU(im, Tag{}, at + imaginary);
  }

  // What pivots are ranked by.
  HWY_INLINE Part size() const {
    return kComplex<T> ? hn::Max(hn::Abs(re), hn::Abs(im)) : hn::Abs(re);
  }

  HWY_INLINE Vector plus_product(const Vector& a, const Vector& b) const {
    if constexpr (kComplex<T>) {
      return {hn::NegMulAdd(a.im, b.im, hn::MulAdd(a.re, b.re, re)),
              hn::MulAdd(a.im, b.re, hn::MulAdd(a.re, b.im, im))};
    } else {
      return {hn::MulAdd(a.re, b.re, re), im};
    }
  }

  // -l, given the pivot with its Scaled::scale and Scaled::unit_reciprocal().
  HWY_INLINE Vector multiplier(const Vector& pivot, Part scale, const Vector& reciprocal) const {
    const Vector scaled{hn::Neg(hn::Mul(re, scale)), hn::Neg(hn::Mul(im, scale))};
    const Vector quotient = all(T{}).plus_product(scaled, reciprocal);
    auto same = hn::Eq(re, pivot.re);
    if constexpr (kComplex<T>) same = hn::And(same, hn::Eq(im, pivot.im));
    return {hn::IfThenElse(same, hn::Set(Tag{}, Real{-1}), quotient.re),
            hn::IfThenZeroElse(same, quotient.im)};
  }

  Part re;
  Part im;  // Unused in a real vector.
};

}  // namespace qstride::kernels::tensor::lu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
