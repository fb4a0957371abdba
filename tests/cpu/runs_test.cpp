// Copies and inner products of affine ranges, in every shape that RunPairs tells apart.
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <random>
#include <vector>

#include "kernels/cpu/dot.h"
#include "kernels/cpu/instruction_set.h"
#include "kernels/cpu/readout.h"
#include "kernels/subspace.h"

namespace qstride::kernels::cpu {
namespace {

constexpr int kMemoryBits = 19;

template <class Real>
class Runs : public testing::Test {
 protected:
  using Amplitude = std::complex<Real>;

  Runs() : memory_(bit(kMemoryBits)) {
    std::uniform_real_distribution<Real> part(-1, 1);
    for (Amplitude& amplitude : memory_) amplitude = {part(random_), part(random_)};
  }

  // Some of the address bits in any order, of which the lowest may stay in place, as cx leaves
  // them.
  Vectors draw_columns(int bits) {
    Vectors columns = unit_vectors(kMemoryBits);
    std::shuffle(columns.begin() + random_() % 3 * 4, columns.end(), random_);
    for (Index skews = random_() % 3 * 6; skews > 0; --skews) {
      const auto target = static_cast<int>(random_() % kMemoryBits);
      const auto control = static_cast<int>(random_() % kMemoryBits);
      if (target != control) columns[target] ^= columns[control];
    }
    columns.truncate(bits);
    return columns;
  }

  Index draw_origin() { return random_() % 2 * (random_() % memory_.size()); }
  static int bits_of_round(int round) {
    return round % 2 == 0 ? round / 2 % 14 : 18 + round / 2 % 2;
  }

  static constexpr Precision kPrecision =
      sizeof(Real) == 4 ? Precision::kSingle : Precision::kDouble;
  static constexpr int kRounds = 48;
  std::mt19937_64 random_{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  std::vector<Amplitude> memory_;
};

using Reals = testing::Types<float, double>;
TYPED_TEST_SUITE(Runs, Reals, );

TYPED_TEST(Runs, AreGatheredInTheOrderOfTheirRange) {
  using Amplitude = std::complex<TypeParam>;
  Team team(2);
  for (int round = 0; round < this->kRounds; ++round) {
    const Vectors columns = this->draw_columns(this->bits_of_round(round));
    const AffineRange range{this->draw_origin(), columns};
    const auto live = std::span<const Amplitude>(this->memory_)
                          .first(bit(round % 3 == 0 ? 1 + round % kMemoryBits : kMemoryBits));
    std::vector<Amplitude> copied(bit(columns.size()), 7);
    std::vector<double> squared(copied.size(), 7);
    gather({live.data(), this->kPrecision, range}, std::countr_zero(live.size()), copied.data(),
           team, {});
    gather_probabilities(this->memory_.data(), range, squared.data(), team);
    for (Index i = 0; i < copied.size(); ++i) {
      const Index address = range.origin ^ combine(columns, i);
      if (copied[i] != (address < live.size() ? live[address] : Amplitude()) ||
          std::abs(squared[i] - probability(this->memory_[address])) > 1e-15) {
        FAIL() << "round " << round << ", item " << i;
      }
    }
  }
}

TYPED_TEST(Runs, AreMultipliedItemByItemWhateverTheThreads) {
  const std::vector<Complex> wide(this->memory_.rbegin(), this->memory_.rend());
  for (int round = 0; round < this->kRounds; ++round) {
    Vectors bra_columns = this->draw_columns(this->bits_of_round(round));
    Vectors ket_columns = round % 5 == 0 ? bra_columns : this->draw_columns(bra_columns.size());
    const AmplitudeRange bra{
        this->memory_.data(), this->kPrecision, {this->draw_origin(), bra_columns}};
    const AmplitudeRange ket{wide.data(), Precision::kDouble, {this->draw_origin(), ket_columns}};
    Complex expected = 0;
    for (Index i = 0; i < bit(bra_columns.size()); ++i) {
      expected += std::conj(Complex(this->memory_[bra.range.origin ^ combine(bra_columns, i)])) *
                  wide[ket.range.origin ^ combine(ket_columns, i)];
    }
    const Complex found = dot(bra, ket, 1, {});
    ASSERT_LT(std::abs(found - expected), 1e-9) << "round " << round;
    ASSERT_EQ(dot(bra, ket, 3, {}), found) << "round " << round;
    ASSERT_LT(std::abs(dot(ket, bra, 1, {}) - std::conj(expected)), 1e-9) << "round " << round;
  }
}

TYPED_TEST(Runs, AreSummedStraightThroughWhereTheyArePacked) {
  const std::vector<Complex> wide(this->memory_.rbegin(), this->memory_.rend());
  for (const int bits : {0, 3, 11, kMemoryBits}) {
    Complex product = 0;
    double squares = 0;
    for (Index i = 0; i < bit(bits); ++i) {
      product += std::conj(Complex(this->memory_[i])) * wide[i];
      squares += probability(this->memory_[i]);
    }
    const Vectors columns = unit_vectors(bits);
    const Complex found = dot({this->memory_.data(), this->kPrecision, {0, columns}},
                              {wide.data(), Precision::kDouble, {0, columns}}, 3, {});
    EXPECT_LT(std::abs(found - product), 1e-9) << bits;
    EXPECT_NEAR(weight(this->memory_.data(), this->kPrecision, bit(bits), 3, {}) / squares, 1,
                1e-12)
        << bits;
  }
}

TYPED_TEST(Runs, HaveOneArithmeticInEveryInstructionSet) {
  const auto* const bras = this->memory_.data() + 1;
  const auto* const kets = bras + 100;
  for (const InstructionSet& set : instruction_sets()) {
    const RunKernel<TypeParam>& kernel = set.kernel<TypeParam>().runs;
    for (const Index count : {1, 2, 8, 16, 64}) {
      ProductSums sums;
      std::vector<double> squared(count);
      kernel.add_products(bras, kets, count, sums);
      kernel.write_probabilities(bras, count, squared.data());
      Complex expected = 0;
      for (Index i = 0; i < count; ++i) {
        expected += std::conj(Complex(bras[i])) * Complex(kets[i]);
        EXPECT_NEAR(squared[i], probability(bras[i]), 1e-15) << set.name;
      }
      EXPECT_LT(std::abs(sums.value() - expected), 1e-13) << set.name << ", " << count;
      EXPECT_NEAR(kernel.weigh(bras, count), std::reduce(squared.begin(), squared.end()), 1e-13)
          << set.name << ", " << count;
    }
  }
}

}  // namespace
}  // namespace qstride::kernels::cpu
