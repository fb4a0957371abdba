// The kernels of probes, which read a tile and change nothing.
#if defined(QSTRIDE_PROBE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QSTRIDE_PROBE_INL_H
#undef QSTRIDE_PROBE_INL_H
#else
#define QSTRIDE_PROBE_INL_H
#endif

#include <algorithm>

#include "kernels/cpu/probe_sweep.h"
#include "kernels/cpu/simd/pack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qstride::kernels::cpu::HWY_NAMESPACE {

// Sums conj(b) a, with its four real products apart so that none waits for another.
template <class Real>
struct Overlap {
  HWY_INLINE Overlap() : real(zero_pack<Real>()), imaginary(zero_pack<Real>()) {}

  HWY_INLINE void add_real(const Pack<Real>& b, const Pack<Real>& a) {
    real = {hn::MulAdd(b.re, a.re, real.re), hn::MulAdd(b.im, a.im, real.im)};
  }
  HWY_INLINE void add_imaginary(const Pack<Real>& b, const Pack<Real>& a) {
    imaginary = {hn::MulAdd(b.re, a.im, imaginary.re), hn::MulAdd(b.im, a.re, imaginary.im)};
  }
  HWY_INLINE Vector<Real> re() const { return hn::Add(real.re, real.im); }
  HWY_INLINE Vector<Real> im() const { return hn::Sub(imaginary.re, imaginary.im); }

  Pack<Real> real;
  Pack<Real> imaginary;
};

// Stores a vector for each of ProbeSweep::Sum::product.
template <bool kOfFour, bool kShuffles, class Real>
HWY_INLINE void sum_run(const ProbeSweep& sweep, const Real* buffer, Index first, Real* products) {
  const Tag<Real> tag;
  const auto [u, v] = sweep.strides;
  const auto load = [buffer](Index offset) HWY_ATTR {
    return kShuffles ? load_pack_from_cell(buffer, offset) : load_pack(buffer + offset);
  };
  Overlap<Real> along;
  Overlap<Real> across;
  Overlap<Real> level;
  for (const Index offset : sweep.columns.from(first)) {
    const Pack<Real> x = load_pack(buffer + offset);
    const Pack<Real> xu = load(offset ^ u);
    if constexpr (kOfFour) {
      const Pack<Real> xv = load(offset ^ v);
      const Pack<Real> xuv = load(offset ^ u ^ v);
      along.add_real(xuv, x);
      along.add_imaginary(xuv, x);
      across.add_real(xu, xv);
      across.add_imaginary(xu, xv);
      level.add_imaginary(xu, x);
      level.add_imaginary(xv, xuv);
    } else {
      along.add_real(xu, x);
      along.add_imaginary(xu, x);
    }
  }
  hn::Store(kOfFour ? hn::Add(along.im(), across.im()) : along.re(), tag, products);
  hn::Store(kOfFour ? hn::Sub(along.re(), across.re()) : along.im(), tag, products + kLanes<Real>);
  if constexpr (kOfFour) hn::Store(level.im(), tag, products + 2 * kLanes<Real>);
}

template <bool kOfFour, bool kShuffles, class Real>
void sum_tile(const ProbeSweep& sweep, const Real* buffer, Index number, double* sums) {
  constexpr Index kWide = kLanes<Real>;
  constexpr double kSigns[] = {1, -1};
  const int count = sweep.sums.size();
  alignas(64) double lanes[kMaxSweepSums * kWide];
  std::fill_n(lanes, count * kWide, 0.0);
  for (const Index cursor : sweep.runs.from(sweep.origin ^ combine(sweep.tiles, number))) {
    alignas(64) Real products[3 * kWide];
    sum_run<kOfFour, kShuffles>(sweep, buffer, cursor & low_bits(ProbeSweep::kSignShift), products);
    for (int i = 0; i < count; ++i) {
      const double sign = kSigns[cursor >> (ProbeSweep::kSignShift + i) & 1];
      const Real* product = products + sweep.sums[i].product * kWide;
      for (Index lane = 0; lane < kWide; ++lane) lanes[i * kWide + lane] += sign * product[lane];
    }
  }
  for (int i = 0; i < count; ++i) {
    double sum = 0;
    for (Index lane = 0; lane < kWide; ++lane) {
      sum += kSigns[flips(sweep.sums[i].lanes, lane) ? 1 : 0] * lanes[i * kWide + lane];
    }
    sums[i] += sweep.scale * sum;
  }
}

// Adds the share of the tile with this number to the sweep's sums.
template <class Real>
void run_probe_sweep(const ProbeSweep& sweep, const Real* buffer, Index number, double* sums) {
  const auto kernel =
      sweep.of_four ? (sweep.shuffles ? &sum_tile<true, true, Real> : &sum_tile<true, false, Real>)
      : sweep.shuffles ? &sum_tile<false, true, Real>
                       : &sum_tile<false, false, Real>;
  kernel(sweep, buffer, number, sums);
}

}  // namespace qstride::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
