#include "simulator/schedule/block_matrix.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstring>
#include <type_traits>
#include <utility>

#include "kernels/wide_vectors.h"

namespace qstride::schedule {
namespace {

using TwoDoubles [[gnu::vector_size(16)]] = double;
using FourDoubles [[gnu::vector_size(32)]] = double;

// One matrix of a block while it is multiplied up. This is most of a small circuit's planning, so
// it is laid out for SIMD, and skips what it knows to be zero: a block's directions are in the
// order of their first use, so until the last is used the matrix is block-diagonal.
template <int kWidth>
class Product {
 public:
  Product() {
    for (Index row = 0; row < kSize; ++row) rows_[row].re[row] = 1;
  }

  // `parity` is over places.
  void multiply(Parity parity, Complex factor) {
    for (Index row = 0; row < kSize; ++row) {
      if (value_at(parity, row)) mix<1>(row, {}, &factor);
    }
  }

  // Mixes the rows first ^ offsets[i], for one column of an update.
  template <int kCount>
  void mix(Index first, const std::array<Index, kCount>& offsets, const Complex* matrix) {
    std::array<Complex, std::size_t{kCount} * kCount> weights;
    std::copy_n(matrix, weights.size(), weights.begin());
    const Index begin = first & ~(filled_ - 1);
    for (Index column = begin; column < begin + filled_; column += kLanes) {
      std::array<Lanes, kCount> re;
      std::array<Lanes, kCount> im;
      for (int i = 0; i < kCount; ++i) {
        std::memcpy(&re[i], &rows_[first ^ offsets[i]].re[column], sizeof(Lanes));
        std::memcpy(&im[i], &rows_[first ^ offsets[i]].im[column], sizeof(Lanes));
      }
      for (int out = 0; out < kCount; ++out) {
        const Complex* weight = &weights[out * kCount];
        Lanes sum_re = weight[0].real() * re[0] - weight[0].imag() * im[0];
        Lanes sum_im = weight[0].real() * im[0] + weight[0].imag() * re[0];
        for (int i = 1; i < kCount; ++i) {
          sum_re += weight[i].real() * re[i] - weight[i].imag() * im[i];
          sum_im += weight[i].real() * im[i] + weight[i].imag() * re[i];
        }
        std::memcpy(&rows_[first ^ offsets[out]].re[column], &sum_re, sizeof(Lanes));
        std::memcpy(&rows_[first ^ offsets[out]].im[column], &sum_im, sizeof(Lanes));
      }
    }
  }

  // `parities` are over places; those after the coordinates are constant along a column.
  template <int kUpdateWidth>
  void multiply(const Update& update, std::size_t choice, std::span<const Index> steps,
                std::span<const Parity> parities) {
    constexpr Index kCount = bit(kUpdateWidth);
    std::array<Index, kCount> offsets{};
    for (Index place = 0; place < kCount; ++place) {
      offsets[place] = combine(steps, place);
      filled_ = std::max(filled_, std::bit_ceil(offsets[place] + 1));
    }
    const Index choices = low_bits(update.selector_count) << kUpdateWidth;
    const Index guards = low_bits(static_cast<int>(parities.size())) & ~choices & ~(kCount - 1);
    const std::span<const Complex> matrices = update.chosen(choice);
    for (Index first = 0; first < kSize; ++first) {
      const Index values = value_at(parities, first);
      if ((values & ~choices) != guards) continue;
      mix<kCount>(first, offsets, &matrices[(values & choices) * kCount]);
    }
  }

  void append_to(std::vector<Complex>& out) const {
    std::array<Complex, kSize * kSize> entries;
    for (Index i = 0; i < entries.size(); ++i) {
      entries[i] = {rows_[i / kSize].re[i % kSize], rows_[i / kSize].im[i % kSize]};
    }
    out.insert(out.end(), entries.begin(), entries.end());
  }

 private:
  static constexpr Index kSize = bit(kWidth);
  static constexpr Index kLanes = kWidth > 2 ? 4 : 2;
  using Lanes = std::conditional_t<kLanes == 4, FourDoubles, TwoDoubles>;

  struct alignas(kLanes * sizeof(double)) Row {
    std::array<double, std::max(kSize, kLanes)> re{};
    std::array<double, std::max(kSize, kLanes)> im{};
  };

  std::array<Row, kSize> rows_;
  Index filled_ = kLanes;  // The size of the diagonal blocks.
};

template <int kWidth>
QSTRIDE_WIDE_VECTORS void append_products(const BlockSpace::Axes& axes,
                                          std::span<const BlockContents::Factor> factors,
                                          std::vector<Complex>& out) {
  for (Index choice = 0; choice < bit(axes.selectors.size()); ++choice) {
    const auto over_places = [&](Parity parity) {
      const Parity whole = over_entries(parity, axes, axes.selectors);
      return (whole & low_bits(kWidth)) | (value_at(whole, choice << kWidth) ? kNegated : 0);
    };
    Product<kWidth> product;
    for (const BlockContents::Factor& factor : factors) {
      const Update* update = factor.update;
      if (const Phase* phase = factor.phase) {
        product.multiply(over_places(phase->parity), phase->factor);
        continue;
      }
      Vectors steps;
      Vectors parities;
      for (const Index root : update->directions()) {
        steps.push_back(axes.directions.expand(root).selection);
      }
      for (const Parity parity : update->parities()) parities.push_back(over_places(parity));
      [&]<int... kAny>(std::integer_sequence<int, kAny...>) {
        ((update->width == kAny
              ? product.template multiply<kAny>(*update, factor.choice, steps, parities)
              : void()),
         ...);
      }
      (std::make_integer_sequence<int, kWidth + 1>());
    }
    product.append_to(out);
  }
}

}  // namespace

Parity over_entries(Parity parity, const BlockSpace::Axes& axes, const Basis& selectors) {
  const Index places = flips(axes.directions.vectors(), parity) | (parity & kNegated);
  if (selectors.size() == 0) return places;
  return places | selectors.expand(axes.across(parity)).selection << axes.directions.size();
}

void append_matrices(const BlockSpace::Axes& axes, std::span<const BlockContents::Factor> factors,
                     std::vector<Complex>& out) {
  constexpr std::array kByWidth{append_products<0>, append_products<1>, append_products<2>,
                                append_products<3>, append_products<kMaxFusedWidth>};
  kByWidth[axes.directions.size()](axes, factors, out);
}

}  // namespace qstride::schedule
