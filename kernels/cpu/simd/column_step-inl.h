// The kernel of wide and guarded steps. It visits only the columns that pass the guards, and
// multiplies as many at once as a vector has lanes.
#if defined(QSTRIDE_COLUMN_STEP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QSTRIDE_COLUMN_STEP_INL_H
#undef QSTRIDE_COLUMN_STEP_INL_H
#else
#define QSTRIDE_COLUMN_STEP_INL_H
#endif

#include <array>
#include <complex>

#include "kernels/cpu/program.h"
#include "kernels/cpu/simd/pack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qstride::kernels::cpu::HWY_NAMESPACE {

// Columns that share a matrix, copied side by side: pack p holds place p of each.
template <class Real>
class ColumnBatch {
 public:
  ColumnBatch(const ColumnStep& plan, const Real* numbers, Real* buffer)
      : plan_(plan), step_(*plan.step), matrices_(numbers + plan.matrix), buffer_(buffer) {
    for (Index place = 0; place < plan.places.size(); ++place) {
      store_pack(zero_pack<Real>(), input_ + place * kPackSize);
    }
  }

  // Takes the column whose place 0 has this position and offset.
  void add(Index position, Index first) {
    const Index selected = value_at(step_.matrix.selectors, position);
    if (selected != selected_ || size_ == kLanes<Real>) finish();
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
    bool whole_packs = size_ == kLanes<Real>;
    for (Index lane = 0; lane < size_; ++lane) whole_packs &= firsts_[lane] == (firsts_[0] ^ lane);
    Real* in = input_;
    for (const Index place : plan_.places.from(0)) {
      if (whole_packs) {
        store_pack(load_pack_from_cell(buffer_, firsts_[0] ^ place), in);
      } else {
        for (Index lane = 0; lane < size_; ++lane)
          copy(buffer_ + (firsts_[lane] ^ place), in + lane);
      }
      in += kPackSize;
    }
    if (plan_.places.size() >= 4) {
      multiply_rows<4>();
    } else {
      multiply_rows<1>();
    }
    const Real* out = output_;
    for (const Index place : plan_.places.from(0)) {
      if (whole_packs) {
        const Index offset = firsts_[0] ^ place;
        const Index lane = offset & (kLanes<Real> - 1);
        store_pack(xor_lanes(load_pack(out), lane), buffer_ + (offset ^ lane));
      } else {
        for (Index lane = 0; lane < size_; ++lane)
          copy(out + lane, buffer_ + (firsts_[lane] ^ place));
      }
      out += kPackSize;
    }
    size_ = 0;
  }

 private:
  static constexpr Index kPackSize = 2 * kLanes<Real>;

  static void copy(const Real* from, Real* to) {
    to[0] = from[0];
    to[kLanes<Real>] = from[kLanes<Real>];
  }

  // Several rows at once hide the latency of the sums.
  template <int kRows>
  void multiply_rows() {
    const Tag<Real> tag;
    const Index places = plan_.places.size();
    const Real* matrix = matrices_ + 2 * selected_ * places * places;
    for (Index row = 0; row < places; row += kRows) {
      Pack<Real> sums[kRows];
      for (Pack<Real>& sum : sums) sum = zero_pack<Real>();
      for (Index place = 0; place < places; ++place) {
        const Pack<Real> x = load_pack(input_ + place * kPackSize);
#pragma GCC unroll 4
        for (int i = 0; i < kRows; ++i) {
          const Real* entry = matrix + 2 * ((row + i) * places + place);
          sums[i] = multiply_add({hn::Set(tag, entry[0]), hn::Set(tag, entry[1])}, x, sums[i]);
        }
      }
#pragma GCC unroll 4
      for (int i = 0; i < kRows; ++i) store_pack(sums[i], output_ + (row + i) * kPackSize);
    }
  }

  const ColumnStep& plan_;
  const Step& step_;
  const Real* matrices_;
  Real* buffer_;
  Index selected_ = 0;
  Index size_ = 0;
  std::array<Index, kLanes<Real>> firsts_{};
  alignas(64) Real input_[kPackSize << kMaxStepWidth];
  alignas(64) Real output_[kPackSize << kMaxStepWidth];
};

// Not inlined, so that only such a step has the batch on its stack.
template <class Real>
HWY_NOINLINE void run_column_step(const ColumnStep& plan, const Real* numbers, Real* buffer,
                                  Index first_position) {
  Index position = first_position;
  for (const auto& [parity, direction] : plan.conditions) {
    if (value_at(parity, position)) continue;
    if (direction == 0) return;
    position ^= direction;
  }
  ColumnBatch<Real> batch(plan, numbers, buffer);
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
