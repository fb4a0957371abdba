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

inline constexpr int kRegisters = HWY_ARCH_X86 && HWY_TARGET > HWY_AVX3 ? 16 : 32;

// One row of a matrix whose entries are each real or imaginary.
template <int kPlaces, class Real>
HWY_INLINE Pack<Real> checkered_row(const Vector<Real>* entries, const Pack<Real>* x, Form form,
                                    int row) {
  const Vector<Real> diagonal = entries[row];
  Pack<Real> y{hn::Mul(diagonal, x[row].re), hn::Mul(diagonal, x[row].im)};
#pragma GCC unroll 4
  for (int apart = 1; apart < kPlaces; ++apart) {
    const Vector<Real> entry = entries[row ^ apart];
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
HWY_INLINE Pack<Real> three_product_row(const Vector<Real>* entries, const Pack<Real>* x) {
  Vector<Real> shared = hn::Mul(entries[0], hn::Add(x[0].re, x[0].im));
#pragma GCC unroll 4
  for (int place = 1; place < kPlaces; ++place) {
    shared = hn::MulAdd(entries[3 * place], hn::Add(x[place].re, x[place].im), shared);
  }
  Pack<Real> y{shared, shared};
#pragma GCC unroll 4
  for (int place = 0; place < kPlaces; ++place) {
    y.re = hn::NegMulAdd(entries[3 * place + 1], x[place].im, y.re);
    y.im = hn::MulAdd(entries[3 * place + 2], x[place].re, y.im);
  }
  return y;
}

template <SweepKind kKind, class Real>
HWY_INLINE Pack<Real> matrix_row(const Vector<Real>* matrix, const Pack<Real>* x, int row) {
  constexpr int kPlaces = 1 << kKind.width();
  const Vector<Real>* entries = matrix + row * kPlaces * kKind.vectors_per_entry();
  if constexpr (kPlaces == 1) {
    return x[0];
  } else if constexpr (kKind.form != kDense) {
    return checkered_row<kPlaces>(entries, x, kKind.form, row);
  } else if constexpr (kKind.vectors_per_entry() == 3) {
    return three_product_row<kPlaces>(entries, x);
  } else {
    return multiply_add({entries[2], entries[3]}, x[1], multiply({entries[0], entries[1]}, x[0]));
  }
}

// Runs the columns that share their coefficients with the one at `first`.
template <SweepKind kKind, bool kHasPhases, class Real>
HWY_INLINE void sweep_group(const Walk& columns, const Index* strides, const Pack<Real>* phases,
                            const Real* coefficients, Real* buffer, Index first) {
  constexpr int kPacks = 1 << kKind.pack_width;
  constexpr int kPlaces = 1 << kKind.width();
  constexpr Index kLaneMask = kKind.retwists ? kLanes<Real> - 1 : 0;
  // A matrix that fits into half of the registers is copied there; a larger one is read in place.
  constexpr bool kHeld = kKind.matrix_vectors() <= kRegisters / 2 && kPlaces > 1;
  Vector<Real> held[kKind.matrix_vectors()];
  for (int i = 0; kHeld && i < kKind.matrix_vectors(); ++i) held[i] = load_vector(coefficients, i);
  const Vector<Real>* matrix = kHeld ? held : reinterpret_cast<const Vector<Real>*>(coefficients);
  for (const Index offset : columns.from(first)) {
    Pack<Real> x[kPlaces];
#pragma GCC unroll 4
    for (int place = 0; place < kPacks; ++place) {
      x[place] = kKind.retwists ? load_pack_from_cell(buffer, offset ^ strides[place])
                                : load_pack(buffer + (offset ^ strides[place]));
      if constexpr (kHasPhases) x[place] = multiply(phases[place], x[place]);
    }
#pragma GCC unroll 4
    for (int place = kPacks; place < kPlaces; ++place) {
      x[place] = xor_lanes(x[place % kPacks], strides[place - place % kPacks]);
    }
#pragma GCC unroll 4
    for (int row = 0; row < kPacks; ++row) {
      store_pack(matrix_row<kKind>(matrix, x, row),
                 buffer + ((offset ^ strides[row]) & ~kLaneMask));
    }
  }
}

// Runs a sweep on the block whose first column `origin` points to.
template <class Real, SweepKind kKind>
void sweep_block(const Sweep& sweep, const Real* numbers, Real* buffer, Cursor origin) {
  constexpr int kPacks = 1 << kKind.pack_width;
  const auto [first, second] = sweep.strides;
  const Index strides[] = {0, first, second, first ^ second};
  for (const Cursor cursor : sweep.groups.from(origin)) {
    if (sweep.is_idle(cursor)) continue;
    const Index offset = cursor & low_bits(kOffsetBits);
    const Real* matrix =
        numbers + sweep.matrix.locate(cursor, kKind.matrix_vectors() * kLanes<Real>);
    if (sweep.tables.empty()) {
      sweep_group<kKind, false, Real>(sweep.columns, strides, nullptr, matrix, buffer, offset);
      continue;
    }
    Pack<Real> phases[kPacks] = {};
    for (const Sets& table : sweep.tables) {
      const Real* factors = numbers + table.locate(cursor, kKind.table_vectors() * kLanes<Real>);
#pragma GCC unroll 4
      for (int place = 0; place < kPacks; ++place) {
        const Pack<Real> factor = load_pack(factors + 2 * place * kLanes<Real>);
        phases[place] = &table == sweep.tables.begin() ? factor : multiply(factor, phases[place]);
      }
    }
    sweep_group<kKind, true>(sweep.columns, strides, phases, matrix, buffer, offset);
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
