// A pack of complex numbers in two SIMD registers. Like every file of this folder, it is included
// once for each Highway target, which the toggling guard allows.
#if defined(QSTRIDE_PACK_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QSTRIDE_PACK_INL_H
#undef QSTRIDE_PACK_INL_H
#else
#define QSTRIDE_PACK_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <utility>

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
template <class Number>
alignas(64) inline constexpr auto kXorTable = [] {
  std::array<std::array<Number, kMaxLanes>, kMaxLanes> table{};
  for (int m = 0; m < kMaxLanes; ++m) {
    for (int i = 0; i < kMaxLanes; ++i) table[m][i] = static_cast<Number>(i ^ m);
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
    const auto order =
        hn::SetTableIndices(words, kXorTable<std::int32_t>[mask * (sizeof(Real) / 4)].data());
    return {hn::BitCast(Tag<Real>(), hn::TableLookupLanes(hn::BitCast(words, pack.re), order)),
            hn::BitCast(Tag<Real>(), hn::TableLookupLanes(hn::BitCast(words, pack.im), order))};
  }
}

// xor_lanes() for a mask that a loop does not change. On AVX2 a shuffle within the halves of a
// vector, or one that swaps them, costs AMD's processors half as much as one that may do anything.
template <class Real>
HWY_INLINE Pack<Real> xor_lanes_by_fixed(const Pack<Real>& pack, Index mask) {
#if HWY_TARGET == HWY_AVX2
  constexpr Index kHalf = kLanes<Real> / 2;
  if (mask == kHalf) return {hn::SwapAdjacentBlocks(pack.re), hn::SwapAdjacentBlocks(pack.im)};
  if (mask < kHalf) {
    const hn::Repartition<std::uint8_t, Tag<Real>> bytes;
    const auto order = hn::LoadDup128(bytes, kXorTable<std::uint8_t>[mask * sizeof(Real)].data());
    return {hn::BitCast(Tag<Real>(), hn::TableLookupBytes(hn::BitCast(bytes, pack.re), order)),
            hn::BitCast(Tag<Real>(), hn::TableLookupBytes(hn::BitCast(bytes, pack.im), order))};
  }
#endif
  return xor_lanes(pack, mask);
}

// Cuts two vectors into runs of kRun lanes, and collects the even runs in `a` and the odd ones in
// `b`, or with kBack undoes that. It works on pieces of two runs, or of 16 bytes, which is one
// instruction a vector on every target. Highway lacks some of them.
template <int kRun, bool kBack, class Real>
HWY_INLINE void unzip(Vector<Real>& a, Vector<Real>& b) {
  constexpr int kCount = kLanes<Real>;
  using Lanes [[gnu::vector_size(kCount * sizeof(Real))]] = Real;
  constexpr auto source = [](int lane, int half) {
    constexpr int kRuns = std::max<int>(2, 16 / sizeof(Real) / kRun);  // Of a piece.
    const int run = lane / kRun % kRuns;
    const int from = kBack ? run % 2 * kRuns + (half * kRuns + run) / 2 : 2 * run + half;
    return lane + (from % kRuns - run) * kRun + from / kRuns * kCount;
  };
  Lanes in[2];
  std::memcpy(in, &a, sizeof(a));
  std::memcpy(in + 1, &b, sizeof(b));
  [&]<int... kLane>(std::integer_sequence<int, kLane...>) HWY_ATTR {
    const Lanes out[] = {__builtin_shufflevector(in[0], in[1], source(kLane, 0)...),
                         __builtin_shufflevector(in[0], in[1], source(kLane, 1)...)};
    std::memcpy(&a.raw, out, sizeof(a));
    std::memcpy(&b.raw, out + 1, sizeof(b));
  }
  (std::make_integer_sequence<int, kCount>());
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
