// The kernel of wide and guarded steps. It visits only the columns that pass the guards, and
// multiplies them in batches, with a lane for each.
#if defined(QSTRIDE_COLUMN_STEP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QSTRIDE_COLUMN_STEP_INL_H
#undef QSTRIDE_COLUMN_STEP_INL_H
#else
#define QSTRIDE_COLUMN_STEP_INL_H
#endif

#include <algorithm>
#include <complex>

#include "kernels/cpu/program.h"
#include "kernels/cpu/simd/column_product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qstride::kernels::cpu::HWY_NAMESPACE {

// Columns that share a matrix.
template <class Real>
class ColumnBatch {
 public:
  ColumnBatch(const ColumnStep& plan, Real* buffer)
      : plan_(plan), step_(*plan.step), buffer_(buffer) {}

  // Takes the column whose place 0 has this position and offset.
  void add(Index position, Index first) {
    const Index selected = value_at(step_.matrix.selectors, position);
    if (selected != selected_ || size_ == kBatchColumns<Real>) finish();
    selected_ = selected;
    for (const Choice& table : step_.tables) {
      const Complex* phase =
          plan_.values + table.offset + (value_at(table.selectors, position) << step_.width());
      for (const Index offset : plan_.places.from(first)) {
        Real* cell = buffer_ + offset;
        const Complex product = Complex(cell[0], cell[kLanes<Real>]) * *phase++;
        cell[0] = static_cast<Real>(product.real());
        cell[kLanes<Real>] = static_cast<Real>(product.imag());
      }
    }
    if (step_.has_matrix) firsts_[size_++] = first;
  }

  // Multiplies the columns taken so far.
  void finish() {
    if (size_ == 0) return;
    size_ > kLanes<Real> ? multiply<2>() : multiply<1>();
    size_ = 0;
  }

 private:
  // Whether so many columns as a vector has lanes lie in the same packs.
  static bool share_packs(const Index* firsts) {
    Index strays = 0;
    for (Index lane = 1; lane < kLanes<Real>; ++lane) strays |= firsts[lane] ^ firsts[0] ^ lane;
    return strays == 0;
  }

  template <int kPacks>
  HWY_NOINLINE void multiply() {
    // Spare lanes repeat a column, and so store the same numbers in the same cells.
    while (size_ % (kPacks * kLanes<Real>) != 0) firsts_[size_++] = firsts_[0];
    const Index packs = size_ / kLanes<Real>;
    const Index places = plan_.places.size();
    ColumnProduct<Real, kPacks> product(step_.matrix.in(plan_.values) + selected_ * places * places,
                                        places, packs / kPacks);
    Index whole = 0;  // A bit for each pack.
    for (Index pack = 0; pack < packs; ++pack) {
      const Index* const firsts = firsts_ + pack * kLanes<Real>;
      if (share_packs(firsts)) whole |= Index{1} << pack;
      for (Index place = 0; const Index offset : plan_.places.from(0)) {
        if ((whole >> pack & 1) != 0) {
          product.set(pack, place++, load_pack_from_cell(buffer_, firsts[0] ^ offset));
          continue;
        }
#pragma GCC unroll 4
        for (Index lane = 0; lane < kLanes<Real>; ++lane) {
          const Real* const cell = buffer_ + (firsts[lane] ^ offset);
          product.set(pack, place, lane, cell[0], cell[kLanes<Real>]);
        }
        ++place;
      }
    }
    const Index rows = std::min(places, product.kRows);
    auto walk = plan_.places.from(0);
    for (Index first_row = 0; first_row < places; first_row += rows) {
      product.multiply(first_row, rows);
      for (Index row = 0; row < rows; ++row, ++walk) {
        for (Index pack = 0; pack < packs; ++pack) {
          store(product.result(pack, row), firsts_ + pack * kLanes<Real>, *walk,
                (whole >> pack & 1) != 0);
        }
      }
    }
  }

  HWY_INLINE void store(const Pack<Real>& pack, const Index* firsts, Index place,
                        bool whole) const {
    if (whole) {
      const Index lane = (firsts[0] ^ place) & (kLanes<Real> - 1);
      return store_pack(xor_lanes(pack, lane), buffer_ + (firsts[0] ^ place ^ lane));
    }
    alignas(64) Real parts[2 * kLanes<Real>];
    store_pack(pack, parts);
#pragma GCC unroll 4
    for (Index lane = 0; lane < kLanes<Real>; ++lane) {
      Real* const cell = buffer_ + (firsts[lane] ^ place);
      cell[0] = parts[lane];
      cell[kLanes<Real>] = parts[kLanes<Real> + lane];
    }
  }

  const ColumnStep& plan_;
  const Step& step_;
  Real* buffer_;
  Index selected_ = 0;
  Index size_ = 0;
  Index firsts_[kBatchColumns<Real>] = {};
};

template <class Real>
HWY_NOINLINE void run_column_step(const ColumnStep& plan, Real* buffer, Index first_position) {
  Index position = first_position;
  for (const auto& [parity, direction] : plan.conditions) {
    if (value_at(parity, position)) continue;
    if (direction == 0) return;
    position ^= direction;
  }
  ColumnBatch<Real> batch(plan, buffer);
  auto offset = plan.column_offsets.from(combine(plan.cell_offsets, position ^ first_position));
  for (const Index column : plan.columns.from(position)) {
    batch.add(column, *offset);
    ++offset;
  }
  batch.finish();
}

}  // namespace qstride::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
