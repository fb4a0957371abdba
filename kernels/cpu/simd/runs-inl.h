// Arithmetic in double on runs of neighbouring amplitudes, compiled once for each instruction set.
#if defined(QSTRIDE_RUNS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QSTRIDE_RUNS_INL_H
#undef QSTRIDE_RUNS_INL_H
#else
#define QSTRIDE_RUNS_INL_H
#endif

#include <complex>
#include <type_traits>

#include "kernels/cpu/instruction_set.h"
#include "kernels/cpu/readout.h"
#include "kernels/cpu/simd/pack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qstride::kernels::cpu::HWY_NAMESPACE {

template <class Real>
HWY_INLINE Vector<double> load_widened(const std::complex<Real>* run, Index first_part) {
  const auto parts =
      hn::LoadU(hn::Rebind<Real, Tag<double>>(), reinterpret_cast<const Real*>(run) + first_part);
  if constexpr (std::is_same_v<Real, double>) {
    return parts;
  } else {
    return hn::PromoteTo(Tag<double>(), parts);
  }
}

template <class BraReal, class KetReal>
void add_products(const std::complex<BraReal>* bras, const std::complex<KetReal>* kets, Index count,
                  ProductSums& sums) {
  Index i = 0;
#if HWY_TARGET != HWY_SCALAR
  constexpr Index kWidth = kLanes<double>;
  constexpr int kChains = 4;
  const Tag<double> tag;
  Vector<double> straight[kChains];
  Vector<double> crossed[kChains];
#pragma GCC unroll 4
  for (int k = 0; k < kChains; ++k) straight[k] = crossed[k] = hn::Zero(tag);
  for (; i + kChains * kWidth / 2 <= count; i += kChains * kWidth / 2) {
#pragma GCC unroll 4
    for (int k = 0; k < kChains; ++k) {
      const Vector<double> bra = load_widened(bras + i, k * kWidth);
      const Vector<double> ket = load_widened(kets + i, k * kWidth);
      straight[k] = hn::MulAdd(bra, ket, straight[k]);
      crossed[k] = hn::MulAdd(bra, hn::Reverse2(tag, ket), crossed[k]);
    }
  }
  const auto add_up = [&](const Vector<double>* chains, double* total) HWY_ATTR {
    const auto sum = hn::Add(hn::Add(chains[0], chains[1]), hn::Add(chains[2], chains[3]));
    hn::Store(hn::Add(hn::Load(tag, total), sum), tag, total);
  };
  add_up(straight, sums.straight.data());
  add_up(crossed, sums.crossed.data());
#endif
  for (; i < count; ++i) {
    const Complex bra = bras[i];
    const Complex ket = kets[i];
    sums.straight[0] += bra.real() * ket.real() + bra.imag() * ket.imag();
    sums.crossed[0] += bra.real() * ket.imag() - bra.imag() * ket.real();
  }
}

template <class Real>
double weigh(const std::complex<Real>* run, Index count) {
  Index i = 0;
  double sum = 0;
#if HWY_TARGET != HWY_SCALAR
  constexpr Index kWidth = kLanes<double>;
  constexpr int kChains = 8;
  const Tag<double> tag;
  Vector<double> chains[kChains];
#pragma GCC unroll 8
  for (Vector<double>& chain : chains) chain = hn::Zero(tag);
  for (; i + kChains * kWidth / 2 <= count; i += kChains * kWidth / 2) {
#pragma GCC unroll 8
    for (int k = 0; k < kChains; ++k) {
      const Vector<double> parts = load_widened(run + i, k * kWidth);
      chains[k] = hn::MulAdd(parts, parts, chains[k]);
    }
  }
#pragma GCC unroll 8
  for (int k = 1; k < kChains; ++k) chains[0] = hn::Add(chains[0], chains[k]);
  sum = hn::GetLane(hn::SumOfLanes(tag, chains[0]));
#endif
  for (; i < count; ++i) sum += probability(run[i]);
  return sum;
}

template <class Real>
void write_probabilities(const std::complex<Real>* run, Index count, double* out) {
  Index i = 0;
#if HWY_TARGET != HWY_SCALAR
  const Tag<double> tag;
  for (; i + kLanes<double> <= count; i += kLanes<double>) {
    const Vector<double> low = load_widened(run + i, 0);
    const Vector<double> high = load_widened(run + i, kLanes<double>);
    const Vector<double> re = hn::ConcatEven(tag, high, low);
    const Vector<double> im = hn::ConcatOdd(tag, high, low);
    hn::StoreU(hn::MulAdd(re, re, hn::Mul(im, im)), tag, out + i);
  }
#endif
  for (; i < count; ++i) out[i] = probability(run[i]);
}

template <class Real>
RunKernel<Real> run_kernel() {
  return {&add_products<Real, Real>, &add_products<Real, double>, &weigh<Real>,
          &write_probabilities<Real>};
}

}  // namespace qstride::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
