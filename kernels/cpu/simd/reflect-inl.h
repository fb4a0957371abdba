// The inner loop of tridiagonalise(), compiled once for each instruction set.
#if defined(QSTRIDE_REFLECT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QSTRIDE_REFLECT_INL_H
#undef QSTRIDE_REFLECT_INL_H
#else
#define QSTRIDE_REFLECT_INL_H
#endif

#include <cstddef>

#include "kernels/cpu/simd/pack-inl.h"
#include "kernels/cpu/tridiagonal.h"

HWY_BEFORE_NAMESPACE();
namespace qstride::kernels::cpu::HWY_NAMESPACE {

HWY_INLINE Pack<double> load_pack(const Octet& octet, std::size_t first) {
  return {load_vector(&octet.re[first], 0), load_vector(&octet.im[first], 0)};
}

HWY_INLINE void store_pack(const Pack<double>& pack, Octet& octet, std::size_t first) {
  hn::Store(pack.re, Tag<double>(), &octet.re[first]);
  hn::Store(pack.im, Tag<double>(), &octet.im[first]);
}

HWY_INLINE Pack<double> broadcast(const Octet& octet, std::size_t i) {
  return {hn::Set(Tag<double>(), octet.re[i]), hn::Set(Tag<double>(), octet.im[i])};
}

// sum + a conj(b)
HWY_INLINE Pack<double> add_with_conjugate(const Pack<double>& a, const Pack<double>& b,
                                           const Pack<double>& sum) {
  return {hn::MulAdd(a.im, b.im, hn::MulAdd(a.re, b.re, sum.re)),
          hn::NegMulAdd(a.re, b.im, hn::MulAdd(a.im, b.re, sum.im))};
}

// Adds v w^H + w v^H to a band, and what the band and its mirror image then give of A u to
// `product`. The last square of a band is its own mirror image.
inline void reflect_band(std::size_t band, Octet* squares, const Reflections* vectors,
                         Octet* product) {
  const Reflections& own = vectors[band];
  Pack<double> sums[Octet::kSize];
  for (Pack<double>& sum : sums) sum = zero_pack<double>();
  for (std::size_t square = 0; square <= band; ++square) {
    Octet* const rows = squares + square * Octet::kSize;
    for (std::size_t j = 0; j < Octet::kSize; j += kLanes<double>) {
      const Pack<double> v = load_pack(vectors[square].v, j);
      const Pack<double> w = load_pack(vectors[square].w, j);
      const Pack<double> u = load_pack(vectors[square].u, j);
      Pack<double> mirrored = load_pack(product[square], j);
#pragma GCC unroll 8
      for (std::size_t i = 0; i < Octet::kSize; ++i) {
        Pack<double> entries = add_with_conjugate(broadcast(own.v, i), w, load_pack(rows[i], j));
        entries = add_with_conjugate(broadcast(own.w, i), v, entries);
        store_pack(entries, rows[i], j);
        sums[i] = multiply_add(entries, u, sums[i]);
        mirrored = add_with_conjugate(broadcast(own.u, i), entries, mirrored);
      }
      if (square < band) store_pack(mirrored, product[square], j);
    }
  }
#pragma GCC unroll 8
  for (std::size_t i = 0; i < Octet::kSize; ++i) {
    product[band].re[i] += hn::GetLane(hn::SumOfLanes(Tag<double>(), sums[i].re));
    product[band].im[i] += hn::GetLane(hn::SumOfLanes(Tag<double>(), sums[i].im));
  }
}

}  // namespace qstride::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
