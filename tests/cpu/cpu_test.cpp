// What the CPU back end promises beyond the suite of all back ends.
#include "kernels/cpu/cpu.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>
#include <vector>

#include "kernels/cpu/wide_tile.h"
#include "kernels/errors.h"
#include "kernels/subspace.h"
#include "tests/support/pass_reference.h"
#include "tests/support/random_pass.h"

namespace qstride::kernels::cpu {
namespace {

std::span<Complex> amplitudes(Backend& backend, int bits) {
  return {static_cast<Complex*>(backend.data()), bit(bits)};
}

// A state without zeros, which a random pass has changed.
std::unique_ptr<Backend> random_state(int bits, int threads) {
  auto backend = make_backend({Precision::kDouble, bits}, threads);
  double count = 0;
  for (Complex& amplitude : amplitudes(*backend, bits)) amplitude = {std::sqrt(++count), 1};
  std::mt19937_64 random(2);
  const auto [pass, coefficients] = test::random_pass(
      limits(Precision::kDouble, bits), {.address_bits = bits, .live_bits = bits}, random);
  backend->run(pass, coefficients, {});
  return backend;
}

TEST(Cpu, GivesTheSameBitsAtAnyThreadCount) {
  constexpr int kBits = 18;
  const Vectors all = unit_vectors(kBits);
  const auto readout = [&](int threads) {
    const auto backend = random_state(kBits, threads);
    std::vector<std::uint64_t> shots(20000);
    backend->sample(0, kBits, 1, all, shots);
    std::vector<double> marginal(2);
    backend->marginal({0, all}, 4, marginal);
    const auto state = amplitudes(*backend, kBits);
    return std::tuple(shots, marginal, std::vector(state.begin(), state.end()));
  };
  EXPECT_TRUE(readout(1) == readout(5));
}

// Such a state is read in surveys, except for the one or two directions that are left over.
TEST(Cpu, SumsCorrelationsOfALargeStateAtAnyThreadCount) {
  constexpr int kBits = 21;
  const auto backend = random_state(kBits, 1);
  const auto shared = make_backend({Precision::kDouble, kBits}, 3);
  shared->copy_row(0, backend->data(), kBits);
  const auto state = amplitudes(*backend, kBits);
  double norm = 0;
  for (const Complex amplitude : state) norm += std::norm(amplitude);
  std::mt19937_64 random(4);
  for (const Index directions : {1, 3, 11, 24}) {
    std::vector<Correlation> terms;
    for (Index i = 0; i < directions; ++i) {
      const Index direction = i < 3 && directions > 11 ? i : random() & low_bits(kBits);
      for (Index j = 0; j <= i % 2; ++j) {
        terms.push_back({direction, random() & (low_bits(kBits) | kNegated)});
      }
    }
    std::ranges::shuffle(terms, random);
    std::vector<double> sums(terms.size(), -1);
    std::vector<double> again(terms.size());
    backend->correlate(kBits, terms, sums, {});
    shared->correlate(kBits, terms, again, {});
    EXPECT_EQ(sums, again);
    for (std::size_t i = 0; i < terms.size(); ++i) {
      const auto [direction, sign] = terms[i];
      Complex sum = 0;
      for (Index a = 0; a < state.size(); ++a) {
        sum += (value_at(sign, a) ? -1.0 : 1.0) * std::conj(state[a ^ direction]) * state[a];
      }
      ASSERT_NEAR(sums[i], sum.real() + sum.imag(), 1e-12 * norm) << directions << ' ' << i;
    }
  }
}

// Only in a large state are tables multiplied into matrices, and pages claimed ahead of a pass.
TEST(Cpu, GrowsALargeState) {
  const Shape shape{Precision::kDouble, 21};
  const auto backend = random_state(shape.address_bits, 2);
  const std::span<Complex> actual = amplitudes(*backend, shape.address_bits);
  std::vector<Complex> expected(actual.begin(), actual.end());
  PassLimits few_selectors = limits(shape.precision, shape.address_bits);
  few_selectors.selectors = few_selectors.table_selectors = 1;
  std::mt19937_64 random(3);
  const auto [pass, coefficients] = test::random_pass(few_selectors,
                                                      {.address_bits = shape.address_bits,
                                                       .live_bits = 19,
                                                       .min_width = 1,
                                                       .max_width = 2,
                                                       .guards = false},
                                                      random);
  backend->run(pass, coefficients, {});
  test::run_pass_reference(shape, pass, coefficients, expected);
  for (Index i = 0; i < expected.size(); ++i)
    ASSERT_LT(std::norm(actual[i] - expected[i]), 1e-18) << i;
}

// The pass runs in larger tiles than it names, while it grows the state and rearranges it.
TEST(Cpu, RunsAWideStepWhoseMatrixIsLent) {
  const Shape shape{Precision::kDouble, 17};
  const auto backend = random_state(shape.address_bits, 2);
  const std::span<Complex> actual = amplitudes(*backend, shape.address_bits);
  std::vector<Complex> expected(actual.begin(), actual.end());
  std::mt19937_64 random(4);
  auto [pass, coefficients] = test::random_pass(limits(shape.precision, shape.address_bits),
                                                {.address_bits = shape.address_bits,
                                                 .live_bits = 13,
                                                 .steps = 1,
                                                 .min_width = 9,
                                                 .max_width = 9,
                                                 .guards = false,
                                                 .rearranges = true},
                                                random);
  ASSERT_TRUE(with_wider_tiles(pass, kBatchColumns<double>));
  test::run_pass_reference(shape, pass, coefficients, expected);
  pass.steps[0].matrix.lent = coefficients.values.data() + pass.steps[0].matrix.offset;
  backend->run(pass, {}, {});
  for (Index i = 0; i < expected.size(); ++i)
    ASSERT_LT(std::norm(actual[i] - expected[i]), 1e-20) << i;
}

// Above 2^24 amplitudes a chunk of the sampler has several groups.
TEST(Cpu, SamplesWithinLongChunks) {
  constexpr int kBits = 25;
  const auto backend = make_backend({Precision::kSingle, kBits}, 0);
  backend->clear(0, kBits);
  auto* state = static_cast<std::complex<float>*>(backend->data());
  state[0] = 0;
  state[bit(24) + 3] = 0.6F;
  state[bit(24) + 29] = {0, 0.8F};
  std::vector<std::uint64_t> shots(10000);
  backend->sample(0, kBits, 1, unit_vectors(kBits), shots);
  const auto first = std::ranges::count(shots, bit(24) + 3);
  EXPECT_NEAR(first, 3600, 250);
  EXPECT_EQ(first + std::ranges::count(shots, bit(24) + 29), shots.size());
}

TEST(Cpu, LeavesTheCallerItsSubnormalNumbers) {
  random_state(6, 1);
  const volatile double smallest = std::numeric_limits<double>::min();
  const volatile double subnormal = smallest / 4;
  EXPECT_GT(subnormal, 0);
}

TEST(Cpu, RefusesAStateThatDoesNotFit) {
  EXPECT_THAT(
      [] {
        make_backend({Precision::kDouble, 50}, 0);
      },
      testing::ThrowsMessage<ResourceError>(testing::HasSubstr("needs 16 PiB")));
  EXPECT_THROW(make_backend({Precision::kDouble, kMaxIndexBits, 16}, 0), ResourceError);
}

TEST(Cpu, PadsOnlyAStateSmallerThanAVectorAndLeavesRoomForTheWidestGate) {
  for (const Precision precision : {Precision::kSingle, Precision::kDouble}) {
    for (int qubits = 1; qubits <= kMaxIndexBits; ++qubits) {
      const PassLimits actual = limits(precision, qubits);
      EXPECT_LE(actual.tile_bits, std::clamp(qubits, 4, kMaxTileBits));
      EXPECT_GE(actual.tile_bits, std::min(qubits, kMaxStepWidth));
      EXPECT_LE(actual.run_bits, actual.tile_bits);
    }
  }
}

}  // namespace
}  // namespace qstride::kernels::cpu
