// Multiplies a batch of columns by a matrix, which is read where it lies, a few rows at a time.
// A complex product takes three real ones, of the *parts* re, im and re + im of each factor: if
// these give a, b and c, it is a - b + i (c - a - b).
#if defined(QSTRIDE_COLUMN_PRODUCT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QSTRIDE_COLUMN_PRODUCT_INL_H
#undef QSTRIDE_COLUMN_PRODUCT_INL_H
#else
#define QSTRIDE_COLUMN_PRODUCT_INL_H
#endif

#include <algorithm>
#include <type_traits>

#include "kernels/cpu/buffer.h"
#include "kernels/cpu/simd/pack-inl.h"
#include "kernels/cpu/wide_tile.h"

HWY_BEFORE_NAMESPACE();
namespace qstride::kernels::cpu::HWY_NAMESPACE {

// The columns come in packs, a lane for each, and kPacks packs make a group. The registers hold the
// sums of one part for a group and kRows rows.
template <class Real, int kPacks>
class ColumnProduct {
 public:
  static constexpr Index kRows = kLanes<double> == 8 ? 8 : 4;

  ColumnProduct(const Complex* matrix, Index places, Index groups)
      : matrix_(matrix),
        places_(places),
        groups_(groups),
        part_size_(groups * places * kGroup + kGap),
        columns_(room_of_thread(kParts * part_size_ * sizeof(Real)).as<Real>()) {}

  HWY_INLINE void set(Index pack, Index place, const Pack<Real>& value) {
    Real* const to = columns(pack, place);
    hn::Store(value.re, Tag<Real>(), to);
    hn::Store(value.im, Tag<Real>(), to + part_size_);
    hn::Store(hn::Add(value.re, value.im), Tag<Real>(), to + 2 * part_size_);
  }

  HWY_INLINE void set(Index pack, Index place, Index lane, Real re, Real im) {
    Real* const to = columns(pack, place) + lane;
    to[0] = re;
    to[part_size_] = im;
    to[2 * part_size_] = re + im;
  }

  // Works out so many rows, up to kRows, and meanwhile asks for the entries of the next.
  void multiply(Index first_row, Index rows) {
    ahead_ = (first_row + rows) * places_;
    ahead_end_ = std::min(first_row + 2 * rows, places_) * places_;
    const Index depth = std::min(kDepth, places_);
    for (Index top = 0; top < places_; top += depth) {
      for (Index row = 0; row < kRows; ++row) {
        split(matrix_ + (first_row + std::min(row, rows - 1)) * places_ + top, depth, row);
      }
      for (Index part = 0; part < kParts; ++part) {
        for (Index group = 0; group < groups_; ++group) add_product(part, group, top, depth);
      }
    }
  }

  // Of one of those rows.
  Pack<Real> result(Index pack, Index row) const {
    const auto sum = [&](Index part) {
      return load_vector(sums_[part][pack / kPacks][row], pack % kPacks);
    };
    return {hn::Sub(sum(0), sum(1)), hn::Sub(hn::Sub(sum(2), sum(0)), sum(1))};
  }

 private:
  static constexpr Index kParts = 3;
  static constexpr Index kGroup = kPacks * kLanes<Real>;
  // So many entries of each row are split at a time. With AVX-512 the columns' share then fits the
  // L1 cache too, and with narrower vectors a longer loop gains more.
  static constexpr Index kDepth = kLanes<double> == 8 ? 32 : 256;
  static constexpr Index kStretch = 32;  // Prefetches in one burst would wait for each other.
  static constexpr Index kGap = 64 / sizeof(Real);  // Keeps equal arrays in different cache sets.
  static constexpr Index kLineEntries = 64 / sizeof(Complex);

  // Their first part.
  Real* columns(Index pack, Index place) const {
    return columns_ + (pack / kPacks * places_ + place) * kGroup + pack % kPacks * kLanes<Real>;
  }

  void split(const Complex* entries, Index count, Index row) {
    const Tag<double> wide;
    const auto store = [&](Vector<double> value, Real* to) {
      if constexpr (std::is_same_v<Real, double>) {
        hn::Store(value, wide, to);
      } else {
        const hn::Rebind<Real, Tag<double>> narrow;
        hn::Store(hn::DemoteTo(narrow, value), narrow, to);
      }
    };
    Index k = 0;
    for (; k + kLanes<double> <= count; k += kLanes<double>) {
      Pack<double> some;
      hn::LoadInterleaved2(wide, reinterpret_cast<const double*>(entries + k), some.re, some.im);
      store(some.re, rows_[0][row] + k);
      store(some.im, rows_[1][row] + k);
      store(hn::Add(some.re, some.im), rows_[2][row] + k);
    }
    for (; k < count; ++k) {
      rows_[0][row][k] = static_cast<Real>(entries[k].real());
      rows_[1][row][k] = static_cast<Real>(entries[k].imag());
      rows_[2][row][k] = static_cast<Real>(entries[k].real() + entries[k].imag());
    }
  }

  HWY_INLINE void add_product(Index part, Index group, Index top, Index depth) {
    const Tag<Real> tag;
    Vector<Real> sums[kRows * kPacks];
#pragma GCC unroll 16
    for (Vector<Real>& sum : sums) sum = hn::Zero(tag);
    const Real* column = columns(group * kPacks, top) + part * part_size_;
    // With one group, a stretch of one part is worth this much of the next rows.
    constexpr Index kLinesAhead = kRows * kStretch / kLineEntries / kParts + 1;
    for (Index k = 0; k < depth;) {
      for (Index i = 0; i < kLinesAhead && ahead_ < ahead_end_; i += groups_) {
        __builtin_prefetch(matrix_ + ahead_, 0, 2);
        ahead_ += kLineEntries;
      }
      for (const Index end = std::min(k + kStretch, depth); k < end; ++k, column += kGroup) {
#pragma GCC unroll 16
        for (Index i = 0; i < kRows * kPacks; ++i) {
          sums[i] = hn::MulAdd(hn::Set(tag, rows_[part][i / kPacks][k]),
                               load_vector(column, i % kPacks), sums[i]);
        }
      }
    }
#pragma GCC unroll 16
    for (Index i = 0; i < kRows * kPacks; ++i) {
      Real* const to = sums_[part][group][i / kPacks] + i % kPacks * kLanes<Real>;
      hn::Store(top == 0 ? sums[i] : hn::Add(hn::Load(tag, to), sums[i]), tag, to);
    }
  }

  const Complex* matrix_;
  Index places_;
  Index groups_;
  Index part_size_;
  Real* columns_;
  Index ahead_ = 0;  // The entries that are still to be asked for.
  Index ahead_end_ = 0;
  alignas(64) Real rows_[kParts][kRows][kDepth + kGap];
  alignas(64) Real sums_[kParts][kBatchColumns<Real> / kGroup][kRows][kGroup];
};

}  // namespace qstride::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
