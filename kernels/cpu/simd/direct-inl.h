// The kernel of direct steps. It keeps the state's own order of real and imaginary parts: a product
// is one with the real part, and one of the swapped amplitude with the imaginary part.
#if defined(QSTRIDE_DIRECT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QSTRIDE_DIRECT_INL_H
#undef QSTRIDE_DIRECT_INL_H
#else
#define QSTRIDE_DIRECT_INL_H
#endif

#include <array>
#include <complex>

#include "kernels/cpu/program.h"
#include "kernels/cpu/simd/pack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qstride::kernels::cpu::HWY_NAMESPACE {

// Amplitude i of the result is amplitude i ^ mask of the vector.
template <class Real>
HWY_INLINE Vector<Real> xor_amplitudes(Vector<Real> vector, Index mask) {
  return mask == 0 ? vector : xor_lanes(Pack<Real>{vector, vector}, 2 * mask).re;
}

template <int kVectorWidth, int kWidth, class Real>
void run_direct_parts(const DirectStep& step, const Real* numbers, std::complex<Real>* row,
                      Index first, Index last) {
  constexpr int kRows = 1 << kVectorWidth;
  constexpr int kPlaces = 1 << kWidth;
  constexpr Index kLaneMask = kLanes<Real> / 2 - 1;
  constexpr Index kAddressMask = low_bits(DirectStep::kSetShift) & ~kLaneMask;
  const Tag<Real> tag;
  const std::array places = step.places;
  const auto at = [row](Cursor cursor) {
    return reinterpret_cast<Real*>(row + (cursor & kAddressMask));
  };
  Cursor origin = step.origin ^ combine(step.parts, first);
  for (Index part = first; part < last; ++part) {
    // The processor cannot foresee addresses that are XORed with a direction.
    const Cursor to_next = part + 1 < last ? combine(step.parts, part ^ (part + 1)) : 0;
    for (const Cursor cursor : step.columns.from(origin)) {
      const Real* const set =
          numbers + (cursor >> DirectStep::kSetShift) * 2 * kRows * kPlaces * kLanes<Real>;
      Vector<Real> x[kPlaces];
#pragma GCC unroll 4
      for (int place = 0; place < kPlaces; ++place) {
        const Index offset = place == 0 ? 0 : places[place];
        if (place < kRows) __builtin_prefetch(at(cursor ^ offset ^ to_next));
        x[place] = xor_amplitudes<Real>(hn::LoadU(tag, at(cursor ^ offset)), offset & kLaneMask);
      }
#pragma GCC unroll 4
      for (int out = 0; out < kRows; ++out) {
        Vector<Real> y = hn::Zero(tag);
#pragma GCC unroll 4
        for (int place = 0; place < kPlaces; ++place) {
          const Pack<Real> entry = load_pack(set + 2 * (out * kPlaces + place) * kLanes<Real>);
          y = place == 0 ? hn::Mul(entry.re, x[place]) : hn::MulAdd(entry.re, x[place], y);
          y = hn::MulAdd(entry.im, hn::Reverse2(tag, x[place]), y);
        }
        const Index offset = out == 0 ? 0 : places[out];
        hn::StoreU(xor_amplitudes<Real>(y, offset & kLaneMask), tag, at(cursor ^ offset));
      }
    }
    origin ^= to_next;
  }
}

template <class Real>
void run_direct(const Program<Real>& program, std::complex<Real>* row, Index first, Index last) {
  if constexpr (kLanes < Real >> 1) {
    static constexpr std::array kKernels{
        &run_direct_parts<0, 0, Real>, &run_direct_parts<0, 1, Real>,
        &run_direct_parts<1, 1, Real>, &run_direct_parts<0, 2, Real>,
        &run_direct_parts<1, 2, Real>, &run_direct_parts<2, 2, Real>};
    const DirectStep& step = program.direct;
    kKernels[step.width * (step.width + 1) / 2 + step.vector_width](step, program.numbers.data(),
                                                                    row, first, last);
  }
}

}  // namespace qstride::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
