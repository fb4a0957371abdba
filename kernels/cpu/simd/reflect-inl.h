// The inner loop of tridiagonalise(), compiled once for each instruction set.
#if defined(QSTRIDE_REFLECT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QSTRIDE_REFLECT_INL_H
#undef QSTRIDE_REFLECT_INL_H
#else
#define QSTRIDE_REFLECT_INL_H
#endif

#include <hwy/highway.h>

#include <cstddef>

HWY_BEFORE_NAMESPACE();
namespace qstride::kernels::cpu::HWY_NAMESPACE {

// Takes the entries of row i from `first` to `last`. A complex vector has its imaginary parts
// `gap` after its real parts; `vectors` holds v, w and u.
template <class Tag>
HWY_INLINE void reflect_part(Tag tag, std::size_t i, std::size_t first, std::size_t last,
                             double* HWY_RESTRICT re, double* HWY_RESTRICT im,
                             const double* HWY_RESTRICT vectors, double* HWY_RESTRICT product,
                             std::size_t gap) {
  namespace hn = hwy::HWY_NAMESPACE;
  using V = hn::Vec<Tag>;
  V own[6];
  for (std::size_t k = 0; k < 6; ++k) own[k] = hn::Set(tag, vectors[k * gap + i]);
  V sum_re = hn::Zero(tag);
  V sum_im = hn::Zero(tag);
  for (std::size_t j = first; j < last; j += hn::Lanes(tag)) {
    V a_re = hn::LoadU(tag, re + j);
    V a_im = hn::LoadU(tag, im + j);
#pragma GCC unroll 2
    for (std::size_t k = 0; k < 4; k += 2) {
      const V other_re = hn::LoadU(tag, vectors + (2 - k) * gap + j);
      const V other_im = hn::LoadU(tag, vectors + (3 - k) * gap + j);
      a_re = hn::NegMulAdd(own[k + 1], other_im, hn::NegMulAdd(own[k], other_re, a_re));
      a_im = hn::MulAdd(own[k], other_im, hn::NegMulAdd(own[k + 1], other_re, a_im));
    }
    hn::StoreU(a_re, tag, re + j);
    hn::StoreU(a_im, tag, im + j);
    const V u_re = hn::LoadU(tag, vectors + 4 * gap + j);
    const V u_im = hn::LoadU(tag, vectors + 5 * gap + j);
    sum_re = hn::NegMulAdd(a_im, u_im, hn::MulAdd(a_re, u_re, sum_re));
    sum_im = hn::MulAdd(a_im, u_re, hn::MulAdd(a_re, u_im, sum_im));
    const V p_re = hn::MulAdd(a_re, own[4], hn::LoadU(tag, product + j));
    const V p_im = hn::MulAdd(a_re, own[5], hn::LoadU(tag, product + gap + j));
    hn::StoreU(hn::MulAdd(a_im, own[5], p_re), tag, product + j);
    hn::StoreU(hn::NegMulAdd(a_im, own[4], p_im), tag, product + gap + j);
  }
  product[i] += hn::GetLane(hn::SumOfLanes(tag, sum_re));
  product[gap + i] += hn::GetLane(hn::SumOfLanes(tag, sum_im));
}

// Subtracts v w^H + w v^H from row i of a lower triangle, and adds what the row and its mirror
// image then give of A u to `product`. The row is i real parts, i imaginary parts and the diagonal.
inline void reflect_row(std::size_t i, double* row, const double* vectors, double* product,
                        std::size_t gap) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::ScalableTag<double> wide;
  const std::size_t whole = i - i % hn::Lanes(wide);
  reflect_part(wide, i, 0, whole, row, row + i, vectors, product, gap);
  reflect_part(hn::CappedTag<double, 1>(), i, whole, i, row, row + i, vectors, product, gap);
  const double* const own = vectors + i;
  const double diagonal = row[2 * i] -= 2 * (own[0] * own[2 * gap] + own[gap] * own[3 * gap]);
  product[i] += diagonal * own[4 * gap];
  product[gap + i] += diagonal * own[5 * gap];
}

}  // namespace qstride::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
