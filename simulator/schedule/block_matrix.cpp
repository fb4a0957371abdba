#include "simulator/schedule/block_matrix.h"

#include <array>
#include <cstddef>

namespace qstride::schedule {

namespace {

// The matrices of a block lie one after another, so a row's number is an entry of over_entries().
template <int kWidth>
class Product {
 public:
  Product(const BlockSpace::Axes& axes, Complex* matrices)
      : axes_(axes), rows_(bit(kWidth + axes.selectors.size())), matrices_(matrices) {
    for (Index row = 0; row < rows_; ++row) matrices_[row * kSize + row % kSize] = 1;
  }

  void multiply(const Phase& phase) {
    const Parity parity = over_entries(phase.parity, axes_, axes_.selectors);
    for (Index row = 0; row < rows_; ++row) {
      if (!value_at(parity, row)) continue;
      for (Complex& entry : std::span(matrices_ + row * kSize, kSize)) {
        entry = times(entry, phase.factor);
      }
    }
  }

  void multiply(const Update& update) {
    Vectors parities;
    for (const Parity parity : update.parities()) {
      parities.push_back(over_entries(parity, axes_, axes_.selectors));
    }
    const Index size = bit(update.width);
    std::array<Index, kSize> offsets{};
    for (int b = 0; b < std::min(update.width, kWidth); ++b) {
      const Index step = axes_.directions.expand(update.directions()[b]).selection;
      for (Index place = 0; place < bit(b); ++place)
        offsets[place | bit(b)] = offsets[place] ^ step;
    }
    const Index choices = low_bits(update.selector_count) << update.width;
    const Index guards = low_bits(parities.size()) & ~choices & ~(size - 1);
    for (Index first = 0; first < rows_; ++first) {
      const Index values = value_at(parities, first);
      if ((values & ~choices) != guards) continue;
      mix(first, std::span(offsets).first(size), &update.matrices[(values & choices) * size]);
    }
  }

 private:
  static constexpr Index kSize = bit(kWidth);
  using Reals = std::array<double, 2 * kSize>;

  // With each row also held times i, a complex product is two real ones and needs no shuffle.
  void mix(Index first, std::span<const Index> offsets, const Complex* matrix) {
    std::array<Reals, kSize> plain;
    std::array<Reals, kSize> turned;
    for (std::size_t place = 0; place < offsets.size(); ++place) {
      const Complex* row = matrices_ + (first ^ offsets[place]) * kSize;
      for (Index column = 0; column < kSize; ++column) {
        plain[place][2 * column] = turned[place][2 * column + 1] = row[column].real();
        plain[place][2 * column + 1] = row[column].imag();
        turned[place][2 * column] = -row[column].imag();
      }
    }
    for (const Index offset : offsets) {
      Reals sum{};
      for (std::size_t place = 0; place < offsets.size(); ++place) {
        const Complex weight = *matrix++;
        if (weight == 0.0) continue;
        for (Index i = 0; i < 2 * kSize; ++i) {
          sum[i] += weight.real() * plain[place][i] + weight.imag() * turned[place][i];
        }
      }
      std::ranges::copy(sum, reinterpret_cast<double*>(matrices_ + (first ^ offset) * kSize));
    }
  }

  const BlockSpace::Axes& axes_;
  Index rows_;
  Complex* matrices_;
};

template <int kWidth>
void multiply_all(const BlockSpace::Axes& axes, std::span<const BlockContents::Factor> factors,
                  Complex* matrices) {
  Product<kWidth> product(axes, matrices);
  for (const BlockContents::Factor& factor : factors) {
    if (factor.update != nullptr) {
      product.multiply(*factor.update);
    } else {
      product.multiply(*factor.phase);
    }
  }
}

}  // namespace

Parity over_entries(Parity parity, const BlockSpace::Axes& axes, const Basis& selectors) {
  return flips(axes.directions.vectors(), parity) |
         selectors.expand(axes.across(parity)).selection << axes.directions.size() |
         (parity & kNegated);
}

void append_matrices(const BlockSpace::Axes& axes, std::span<const BlockContents::Factor> factors,
                     std::vector<Complex>& out) {
  constexpr std::array kByWidth{multiply_all<0>, multiply_all<1>, multiply_all<2>, multiply_all<3>,
                                multiply_all<kMaxFusedWidth>};
  const std::size_t begin = out.size();
  out.resize(begin + bit(2 * axes.directions.size() + axes.selectors.size()));
  kByWidth[axes.directions.size()](axes, factors, &out[begin]);
}

}  // namespace qstride::schedule
