#include "gates/unitary.h"

#include <cmath>
#include <limits>
#include <numbers>

#include "tests/support/random_circuits.h"
#include "tests/support/reference.h"
#include "tests/support/refusal.h"

namespace qstride::test {
namespace {

constexpr double kRoot = std::numbers::sqrt2 / 2;

TEST(MakeUnitary, TypedDigitsBecomeExactAndZerosStay) {
  Amplitudes matrix{0.7071, 0, 0.7071, 0, 0, 0, 0, 1, 0.7071, 0, -0.7071, 0, 0, 1, 0, 0};
  make_unitary(matrix);
  const Amplitudes exact{kRoot, 0, kRoot, 0, 0, 0, 0, 1, kRoot, 0, -kRoot, 0, 0, 1, 0, 0};
  EXPECT_LT(distance(matrix, exact), 1e-15);
  EXPECT_EQ(std::ranges::count(matrix, Complex{0}), 10);
  EXPECT_EQ(std::ranges::count(matrix, Complex{1}), 2);
}

// U D, for a positive diagonal D, has the polar factor U.
TEST(MakeUnitary, FindsTheNearestUnitaryAndThenKeepsIt) {
  Rng rng(1);
  for (int qubits = 1; qubits <= 7; ++qubits) {
    const Amplitudes exact = random_unitary(qubits, rng);
    Amplitudes matrix = exact;
    for (std::size_t i = 0; i < matrix.size(); ++i) matrix[i] *= i % 2 == 0 ? 1 + 4e-5 : 1 - 3e-5;
    make_unitary(matrix);
    EXPECT_LT(distance(matrix, exact), 3e-14) << qubits;
    Amplitudes again = matrix;
    make_unitary(again);
    EXPECT_EQ(again, matrix) << qubits;
  }
}

// The step that mends it is worked out in floats.
TEST(MakeUnitary, MendsALargeMatrixOfFloatsToTheRoundingOfDoubles) {
  Rng rng(2);
  constexpr std::size_t kSize = 128;
  const Amplitudes exact = random_unitary(7, rng);
  const std::vector<std::complex<float>> rounded(exact.begin(), exact.end());
  Amplitudes matrix(rounded.begin(), rounded.end());
  make_unitary(matrix);
  EXPECT_LT(distance(matrix, exact), 1e-6);
  // The nearest unitary U to M is the one for which M U^H is Hermitian.
  const auto dot = [&](const auto& left, std::size_t i, std::size_t j) {
    Complex sum = 0;
    for (std::size_t k = 0; k < kSize; ++k) {
      sum += Complex(left[i * kSize + k]) * std::conj(matrix[j * kSize + k]);
    }
    return sum;
  };
  for (std::size_t i = 0; i < kSize; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      ASSERT_LT(std::abs(dot(matrix, i, j) - Complex(i == j ? 1 : 0)), 1e-14) << i << ' ' << j;
      ASSERT_LT(std::abs(dot(rounded, i, j) - std::conj(dot(rounded, j, i))), 1e-14);
    }
  }
}

// From 6 qubits on, a quick test on a few vectors comes first.
TEST(MakeUnitary, OneWrongEntryOfALargeMatrixIsMendedOrRefused) {
  constexpr std::size_t kSize = 256;
  Amplitudes fourier(kSize * kSize);
  for (std::size_t i = 0; i < fourier.size(); ++i) {
    const auto turns = static_cast<double>(i / kSize * (i % kSize) % kSize) / kSize;
    fourier[i] = std::polar(1.0 / 16, 2 * std::numbers::pi * turns);
  }
  Amplitudes matrix = fourier;
  make_unitary(matrix);
  EXPECT_EQ(matrix, fourier);
  matrix[0] += 1e-10;
  make_unitary(matrix);
  double norm = 0;
  for (std::size_t column = 0; column < kSize; ++column) norm += std::norm(matrix[column]);
  EXPECT_NEAR(norm, 1, 1e-14);
  for (const double wrong : {0.07, std::nan("")}) {
    matrix[kSize] = wrong;
    EXPECT_THAT(refusal([&] { make_unitary(matrix); }), HasSubstr("not unitary"));
  }
}

TEST(MakeUnitary, RefusesWhatIsBeyondTheTolerance) {
  const auto message = [](Amplitudes matrix) { return refusal([&] { make_unitary(matrix); }); };
  EXPECT_THAT(message({0.707, 0.707, 0.707, -0.707}),
              AllOf(HasSubstr("0.000302"), HasSubstr("0.0001")));
  EXPECT_THAT(message({1, 0, 1, 0}), HasSubstr("not unitary"));
  EXPECT_THAT(message({0, 0, 0, 0}), HasSubstr("not unitary"));
  for (const double wild : {std::nan(""), std::numeric_limits<double>::infinity(), 1e300}) {
    EXPECT_THAT(message({1, 0, 0, wild}), HasSubstr("not unitary"));
    EXPECT_THAT(message({1, {0, wild}, 0, 1}), HasSubstr("not unitary"));
  }
}

TEST(MakeUnitModulus, ScalesOrRefusesEachEntry) {
  Amplitudes entries{1, {0.7071, -0.7071}};
  make_unit_modulus(entries);
  EXPECT_LT(distance(entries, {1, {kRoot, -kRoot}}), 1e-15);
  for (const double wrong : {0.0, 1.001, std::nan("")}) {
    entries[1] = wrong;
    EXPECT_THAT(refusal([&] { make_unit_modulus(entries); }), HasSubstr("entry 1"));
  }
}

}  // namespace
}  // namespace qstride::test
