// A pack of complex numbers in two SIMD registers. Like every file of this folder, it is included
// once for each Highway target, which the toggling guard allows.
#if defined(QSTRIDE_PACK_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QSTRIDE_PACK_INL_H
#undef QSTRIDE_PACK_INL_H
#else
#define QSTRIDE_PACK_INL_H
#endif

#include <hwy/highway.h>

#include <array>
#include <cstdint>

#include "kernels/cpu/layout.h"

HWY_BEFORE_NAMESPACE();
namespace qstride::kernels::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class Real>
using Tag = hn::ScalableTag<Real>;

template <class Real>
using Vector = hn::Vec<Tag<Real>>;

template <class Real>
inline constexpr Index kLanes = hn::MaxLanes(Tag<Real>());

// Vector `number` of a row of them.
template <class Real>
HWY_INLINE Vector<Real> load_vector(const Real* row, int number) {
  return hn::Load(Tag<Real>(), row + number * kLanes<Real>);
}

template <class Real>
struct Pack {
  Vector<Real> re;
  Vector<Real> im;
};

template <class Real>
HWY_INLINE Pack<Real> zero_pack() {
  return {hn::Zero(Tag<Real>()), hn::Zero(Tag<Real>())};
}

template <class Real>
HWY_INLINE Pack<Real> load_pack(const Real* at) {
  return {load_vector(at, 0), load_vector(at, 1)};
}

template <class Real>
HWY_INLINE void store_pack(const Pack<Real>& pack, Real* at) {
  hn::Store(pack.re, Tag<Real>(), at);
  hn::Store(pack.im, Tag<Real>(), at + kLanes<Real>);
}

template <class Real>
HWY_INLINE Pack<Real> multiply(const Pack<Real>& a, const Pack<Real>& x) {
  return {hn::NegMulAdd(a.im, x.im, hn::Mul(a.re, x.re)),
          hn::MulAdd(a.im, x.re, hn::Mul(a.re, x.im))};
}

template <class Real>
HWY_INLINE Pack<Real> multiply_add(const Pack<Real>& a, const Pack<Real>& x,
                                   const Pack<Real>& sum) {
  return {hn::NegMulAdd(a.im, x.im, hn::MulAdd(a.re, x.re, sum.re)),
          hn::MulAdd(a.im, x.re, hn::MulAdd(a.re, x.im, sum.im))};
}

// Row m holds i ^ m at i.
alignas(64) inline constexpr auto kXorTable = [] {
  std::array<std::array<std::int32_t, kMaxLanes>, kMaxLanes> table{};
  for (int m = 0; m < kMaxLanes; ++m) {
    for (int i = 0; i < kMaxLanes; ++i) table[m][i] = i ^ m;
  }
  return table;
}();

// Lane i of the result is lane i ^ mask of the pack. Doubles move as pairs of 32-bit words, because
// AVX2 has no variable shuffle of 64-bit lanes.
template <class Real>
HWY_INLINE Pack<Real> xor_lanes(const Pack<Real>& pack, Index mask) {
  if constexpr (kLanes<Real> == 1) {
    return pack;
  } else {
    const hn::Repartition<float, Tag<Real>> words;
    const auto order = hn::SetTableIndices(words, kXorTable[mask * (sizeof(Real) / 4)].data());
    return {hn::BitCast(Tag<Real>(), hn::TableLookupLanes(hn::BitCast(words, pack.re), order)),
            hn::BitCast(Tag<Real>(), hn::TableLookupLanes(hn::BitCast(words, pack.im), order))};
  }
}

// The pack that holds `offset`, shuffled so that this cell is in lane 0.
template <class Real>
HWY_INLINE Pack<Real> load_pack_from_cell(const Real* buffer, Index offset) {
  const Index lane = offset & (kLanes<Real> - 1);
  return xor_lanes(load_pack(buffer + (offset ^ lane)), lane);
}

}  // namespace qstride::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
