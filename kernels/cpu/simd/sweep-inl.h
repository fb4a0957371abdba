// The kernels of sweeps: a column of packs is loaded, multiplied by its tables and its matrix in
// registers, and stored in place.
#if defined(QSTRIDE_SWEEP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QSTRIDE_SWEEP_INL_H
#undef QSTRIDE_SWEEP_INL_H
#else
#define QSTRIDE_SWEEP_INL_H
#endif

#include <algorithm>
#include <array>
#include <utility>

#include "kernels/cpu/program.h"
#include "kernels/cpu/simd/pack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qstride::kernels::cpu::HWY_NAMESPACE {

inline constexpr int kRegisters = HWY_ARCH_X86 && HWY_TARGET > HWY_AVX3 ? 16 : 32;

// The coefficient vectors of a matrix. Loads bind a sweep sooner than its products do, so the first
// few are copied to registers. The others are read in place.
template <int kHeld, class Real>
class Entries {
 public:
  HWY_INLINE explicit Entries(const Real* numbers) : numbers_(numbers) {
#pragma GCC unroll 32
    for (int i = 0; i < kHeld; ++i) held_[i] = load_vector(numbers, i);
  }

  HWY_INLINE Vector<Real> operator[](int i) const {
    return i < kHeld ? held_[i] : load_vector(numbers_, i);
  }

 private:
  const Real* numbers_;
  Vector<Real> held_[kHeld + 1];
};

constexpr int held_vectors(SweepKind kind, bool has_phases) {
  if (kind.width() == 0) return 0;
  if (kind.matrix_vectors() <= kRegisters / 2) return kind.matrix_vectors();
  // Each place takes a register for each vector of an entry, and a row's sums take a few more.
  const int busy = kind.form == kSchmidt ? 11 : (std::max(kind.vectors_per_entry(), 2) << 2) + 2;
  return has_phases ? 0 : std::min(kRegisters - busy, kind.matrix_vectors());
}

// One row of a matrix whose entries are each real or imaginary.
template <int kPlaces, int kHeld, class Real>
HWY_INLINE Pack<Real> checkered_row(const Entries<kHeld, Real>& entries, const Pack<Real>* x,
                                    Form form, int row) {
  const Vector<Real> diagonal = entries[row * kPlaces + row];
  Pack<Real> y{hn::Mul(diagonal, x[row].re), hn::Mul(diagonal, x[row].im)};
#pragma GCC unroll 4
  for (int apart = 1; apart < kPlaces; ++apart) {
    const Vector<Real> entry = entries[row * kPlaces + (row ^ apart)];
    const Pack<Real>& other = x[row ^ apart];
    if (flips(form, apart)) {
      y = {hn::NegMulAdd(entry, other.im, y.re), hn::MulAdd(entry, other.re, y.im)};
    } else {
      y = {hn::MulAdd(entry, other.re, y.re), hn::MulAdd(entry, other.im, y.im)};
    }
  }
  return y;
}

// Rows side by side, whose entries start at `first`. The last is ready first.
// With s = a (re + im), (a + ib)(re + i im) = s - (a + b) im + i (s + (b - a) re).
template <int kRows, int kPlaces, int kHeld, class Real>
HWY_INLINE void three_product_rows(const Entries<kHeld, Real>& entries, int first,
                                   const Pack<Real>* x, Pack<Real>* y) {
#pragma GCC unroll 4
  for (int place = 0; place < kPlaces; ++place) {
    const Vector<Real> sum = hn::Add(x[place].re, x[place].im);
#pragma GCC unroll 4
    for (int row = kRows - 1; row >= 0; --row) {
      const Vector<Real> a = entries[first + 3 * (row * kPlaces + place)];
      y[row].re = y[row].im = place == 0 ? hn::Mul(a, sum) : hn::MulAdd(a, sum, y[row].re);
    }
  }
#pragma GCC unroll 4
  for (int place = 0; place < kPlaces; ++place) {
#pragma GCC unroll 4
    for (int row = kRows - 1; row >= 0; --row) {
      const int at = first + 3 * (row * kPlaces + place);
      y[row] = {hn::NegMulAdd(entries[at + 1], x[place].im, y[row].re),
                hn::MulAdd(entries[at + 2], x[place].re, y[row].im)};
    }
  }
}

template <SweepKind kKind, int kHeld, class Real>
HWY_INLINE Pack<Real> matrix_row(const Entries<kHeld, Real>& entries, const Pack<Real>* x,
                                 int row) {
  constexpr int kPlaces = 1 << kKind.width();
  const int at = row * kPlaces * kKind.vectors_per_entry();
  if constexpr (kPlaces == 1) {
    return x[0];
  } else if constexpr (kKind.form != kDense) {
    return checkered_row<kPlaces>(entries, x, kKind.form, row);
  } else if constexpr (kKind.vectors_per_entry() == 3) {
    Pack<Real> y;
    three_product_rows<1, kPlaces>(entries, at, x, &y);
    return y;
  } else {
    return multiply_add({entries[at + 2], entries[at + 3]}, x[1],
                        multiply({entries[at], entries[at + 1]}, x[0]));
  }
}

// Runs the columns that share their coefficients with the one at `first`.
template <SweepKind kKind, bool kHasPhases, class Real>
HWY_INLINE void sweep_group(const Walk& columns, const Index* strides, const Pack<Real>* phases,
                            const Real* coefficients, Real* buffer, Index first) {
  constexpr int kPacks = 1 << kKind.pack_width;
  constexpr int kPlaces = 1 << kKind.width();
  constexpr Index kLaneMask = kKind.retwists ? kLanes<Real> - 1 : 0;
  const Entries<held_vectors(kKind, kHasPhases), Real> entries(coefficients);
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
      x[place] = xor_lanes_by_fixed(x[place % kPacks], strides[place - place % kPacks]);
    }
#pragma GCC unroll 4
    for (int row = 0; row < kPacks; ++row) {
      store_pack(matrix_row<kKind>(entries, x, row),
                 buffer + ((offset ^ strides[row]) & ~kLaneMask));
    }
  }
}

// Trades a bit of the lane for bit kAxis of the packs' numbers, or with kBack undoes that.
template <int kAxis, bool kBack, int kRun = 1, class Real>
HWY_INLINE void trade_lane_bit(Index lane_bit, Pack<Real>* x) {
  if constexpr (Index{2} * kRun < kLanes<Real>) {
    if (lane_bit != kRun) return trade_lane_bit<kAxis, kBack, 2 * kRun>(lane_bit, x);
  }
#pragma GCC unroll 2
  for (int other = 0; other < 2; ++other) {
    Pack<Real>* low = x + (other << (1 - kAxis));
    unzip<kRun, kBack, Real>(low->re, low[1 << kAxis].re);
    unzip<kRun, kBack, Real>(low->im, low[1 << kAxis].im);
  }
}

// A sweep of the form kSchmidt has one set and no tables, so a block is one group. The form holds
// only where each pack has one place, so directions within a pack are traded for spare ones.
template <class Real, SweepKind kKind>
void sweep_schmidt_block(const Sweep& sweep, const Real* numbers, Real* buffer, Cursor origin) {
  constexpr int kPackWidth = kKind.pack_width;
  const auto [first, second] = sweep.strides;
  const Index one = kPackWidth > 0 ? first : sweep.spares[1];
  const Index two = kPackWidth > 1 ? second : sweep.spares[0];
  const Index strides[] = {0, one, two, one ^ two};
  const Entries<held_vectors(kKind, false), Real> entries(numbers + sweep.matrix.offset);
  // Fewer jumps let the processor foresee the last, and which kernel comes next.
#pragma GCC unroll 4
  for (const Index offset : sweep.columns.from(origin)) {
    Pack<Real> x[4];
    Pack<Real> y[4];
#pragma GCC unroll 4
    for (int place = kPackWidth / 2; place < 4; ++place)
      x[place] = load_pack(buffer + (offset ^ strides[place]));
    if constexpr (kPackWidth < 1) trade_lane_bit<0, false>(first, x);
    if constexpr (kPackWidth < 2) trade_lane_bit<1, false>(second, x);
    three_product_rows<3, 3>(entries, kMixVectors, x + 1, y + 1);
    if constexpr (kPackWidth == 2) x[0] = load_pack(buffer + offset);  // Late, to spare registers.
    y[0] = {hn::MulAdd(entries[1], y[3].re, hn::Mul(entries[0], x[0].re)),
            hn::MulAdd(entries[1], y[3].im, hn::Mul(entries[0], x[0].im))};
    y[3] = {hn::MulAdd(entries[2], x[0].re, y[3].re), hn::MulAdd(entries[2], x[0].im, y[3].im)};
    if constexpr (kPackWidth < 2) trade_lane_bit<1, true>(second, y);
    if constexpr (kPackWidth < 1) trade_lane_bit<0, true>(first, y);
#pragma GCC unroll 4
    for (int row = 0; row < 4; ++row) store_pack(y[row], buffer + (offset ^ strides[row]));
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
  if constexpr (kKind.form == kSchmidt && kKind.may_be_schmidt() &&
                bit(kKind.lane_width) <= kLanes<Real>) {
    return &sweep_schmidt_block<Real, kKind>;
  } else if constexpr (kKind.width() <= kMaxSweepWidth && bit(kKind.lane_width) <= kLanes<Real> &&
                       (!kKind.retwists || (kKind.pack_width > 0 && kLanes < Real >> 1)) &&
                       (kKind.form == kDense ||
                        (kKind.width() > 0 && kKind.form < 1 << kKind.width()))) {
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
