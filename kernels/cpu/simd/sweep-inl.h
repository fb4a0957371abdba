// The kernels of sweeps: a column of packs is loaded, multiplied by its tables and its matrix in
// registers, and stored in place.
#if defined(QSTRIDE_SWEEP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QSTRIDE_SWEEP_INL_H
#undef QSTRIDE_SWEEP_INL_H
#else
#define QSTRIDE_SWEEP_INL_H
#endif

#include <array>
#include <utility>

#include "kernels/cpu/program.h"
#include "kernels/cpu/simd/pack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qstride::kernels::cpu::HWY_NAMESPACE {

// One row of a matrix whose entries are each real or imaginary.
template <int kPlaces, class Real>
HWY_INLINE Pack<Real> checkered_row(const Real* entries, const Pack<Real>* x, Form form, int row) {
  const Vector<Real> diagonal = load_vector(entries, row);
  Pack<Real> y{hn::Mul(diagonal, x[row].re), hn::Mul(diagonal, x[row].im)};
#pragma GCC unroll 4
  for (int apart = 1; apart < kPlaces; ++apart) {
    const Vector<Real> entry = load_vector(entries, row ^ apart);
    const Pack<Real>& other = x[row ^ apart];
    if (flips(form, apart)) {
      y = {hn::NegMulAdd(entry, other.im, y.re), hn::MulAdd(entry, other.re, y.im)};
    } else {
      y = {hn::MulAdd(entry, other.re, y.re), hn::MulAdd(entry, other.im, y.im)};
    }
  }
  return y;
}

// With s = a (re + im), (a + ib)(re + i im) = s - (a + b) im + i (s + (b - a) re).
template <int kPlaces, class Real>
HWY_INLINE Pack<Real> three_product_row(const Real* entries, const Pack<Real>* x) {
  Vector<Real> shared = hn::Mul(load_vector(entries, 0), hn::Add(x[0].re, x[0].im));
#pragma GCC unroll 4
  for (int place = 1; place < kPlaces; ++place) {
    shared = hn::MulAdd(load_vector(entries, 3 * place), hn::Add(x[place].re, x[place].im), shared);
  }
  Pack<Real> y{shared, shared};
#pragma GCC unroll 4
  for (int place = 0; place < kPlaces; ++place) {
    y.re = hn::NegMulAdd(load_vector(entries, 3 * place + 1), x[place].im, y.re);
    y.im = hn::MulAdd(load_vector(entries, 3 * place + 2), x[place].re, y.im);
  }
  return y;
}

template <SweepKind kKind, class Real>
HWY_INLINE Pack<Real> matrix_row(const Real* matrix, const Pack<Real>* x, int row) {
  constexpr int kPlaces = 1 << kKind.width();
  const Real* entries = matrix + row * kPlaces * kKind.vectors_per_entry() * kLanes<Real>;
  if constexpr (kPlaces == 1) {
    return x[0];
  } else if constexpr (kKind.form != kDense) {
    return checkered_row<kPlaces>(entries, x, kKind.form, row);
  } else if constexpr (kKind.vectors_per_entry() == 3) {
    return three_product_row<kPlaces>(entries, x);
  } else {
    return multiply_add(load_pack(entries + 2 * kLanes<Real>), x[1],
                        multiply(load_pack(entries), x[0]));
  }
}

// Runs a sweep on the block whose first column `origin` points to.
template <class Real, SweepKind kKind>
void sweep_block(const Sweep& sweep, const Real* numbers, Real* buffer, Cursor origin) {
  constexpr int kPacks = 1 << kKind.pack_width;
  constexpr int kPlaces = 1 << kKind.width();
  constexpr Index kLaneMask = kKind.retwists ? kLanes<Real> - 1 : 0;
  // Copies, which the stores cannot alias.
  const auto [first, second] = sweep.strides;
  const Index strides[] = {0, first, second, first ^ second};
  const Sets matrix = sweep.matrix;
  const std::span<const Sets> tables = sweep.tables;

  for (const Cursor cursor : sweep.columns.from(origin)) {
    const Index offset = cursor & low_bits(kOffsetBits);
    Pack<Real> x[kPlaces];
#pragma GCC unroll 4
    for (int place = 0; place < kPacks; ++place) {
      x[place] = kKind.retwists ? load_pack_from_cell(buffer, offset ^ strides[place])
                                : load_pack(buffer + (offset ^ strides[place]));
    }
    for (const Sets& table : tables) {
      const Real* phases = numbers + table.locate(cursor, kKind.table_vectors() * kLanes<Real>);
#pragma GCC unroll 4
      for (int place = 0; place < kPacks; ++place) {
        x[place] = multiply(load_pack(phases + 2 * place * kLanes<Real>), x[place]);
      }
    }
#pragma GCC unroll 4
    for (int place = kPacks; place < kPlaces; ++place) {
      x[place] = xor_lanes(x[place % kPacks], strides[place - place % kPacks]);
    }
    const Real* entries = numbers + matrix.locate(cursor, kKind.matrix_vectors() * kLanes<Real>);
#pragma GCC unroll 4
    for (int row = 0; row < kPacks; ++row) {
      store_pack(matrix_row<kKind>(entries, x, row),
                 buffer + ((offset ^ strides[row]) & ~kLaneMask));
    }
  }
}

template <class Real>
using SweepKernel = void (*)(const Sweep&, const Real*, Real*, Cursor);

// Null for a kind that no sweep has.
template <class Real, SweepKind kKind>
constexpr SweepKernel<Real> kernel_if_possible() {
  if constexpr (kKind.width() <= kMaxSweepWidth && bit(kKind.lane_width) <= kLanes<Real> &&
                (!kKind.retwists || (kKind.pack_width > 0 && kLanes < Real >> 1)) &&
                (kKind.form == kDense || (kKind.width() > 0 && kKind.form < 1 << kKind.width()))) {
    return &sweep_block<Real, kKind>;
  } else {
    return nullptr;
  }
}

template <class Real, int... kNumbers>
constexpr auto list_kernels(std::integer_sequence<int, kNumbers...>) {
  return std::array{kernel_if_possible<Real, SweepKind::numbered(kNumbers)>()...};
}

// By SweepKind::number().
template <class Real>
inline constexpr auto kSweepKernels =
    list_kernels<Real>(std::make_integer_sequence<int, SweepKind::kCount>());

}  // namespace qstride::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
