// The tests that every Backend must pass. Include this in one file of a test program, and write
//   INSTANTIATE_TEST_SUITE_P(Name, BackendSuite, testing::ValuesIn(subjects), subject_name);
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/backend.h"
#include "kernels/subspace.h"
#include "tests/support/backend_fixture.h"
#include "tests/support/random_pass.h"

namespace qstride::test {

TEST_P(BackendSuite, RunsBlocksAtEverySizeOfState) {
  for (int qubits = 1; qubits <= tiled_qubits(); ++qubits) {
    const int bits = std::max(qubits, limits(qubits).tile_bits);
    for (int round = 0; round < (qubits <= 10 ? 12 : 1); ++round) {
      check_pass(qubits, {.address_bits = bits,
                          .live_bits = bits,
                          .steps = 24,
                          .max_width = limits(qubits).block_width,
                          .guards = false});
    }
  }
}

TEST_P(BackendSuite, RunsTheTilesOfTheLargestStates) {
  constexpr int kQubits = 34;
  const int bits = limits(kQubits).tile_bits + 1;
  check_pass(kQubits, {.address_bits = bits,
                       .live_bits = bits,
                       .steps = 20,
                       .max_width = limits(kQubits).block_width});
}

TEST_P(BackendSuite, RunsStepsOfEveryWidthWithGuards) {
  for (int width = 0; width <= kernels::kMaxStepWidth; ++width) {
    for (const int qubits : {std::max(width, 1), width + 2, tiled_qubits() - 1}) {
      const int bits = std::max(qubits, limits(qubits).tile_bits);
      check_pass(qubits, {.address_bits = bits,
                          .live_bits = bits,
                          .steps = std::max(12 - 2 * width, 1),
                          .min_width = width,
                          .max_width = width});
    }
  }
}

// Back ends run these on the state itself.
TEST_P(BackendSuite, RunsPassesOfOneNarrowStep) {
  for (int round = 0; round < 160; ++round) {
    const int qubits = round < 8 ? tiled_qubits() : 1 + round % 9;
    const int bits = std::max(qubits, limits(qubits).tile_bits);
    const std::size_t rows = round % 4 == 3 ? 3 : 1;
    check_pass(qubits,
               {.address_bits = bits,
                .live_bits = bits,
                .steps = 1,
                .max_width = 2,
                .most_tables = 1,
                .coefficient_rows = round % 8 == 3 ? rows : 1},
               rows, /*rank=*/round % 5);
  }
}

TEST_P(BackendSuite, RunsALoneStepWithManyGuards) {
  const int bits = tiled_qubits();
  for (int guards = 1; guards <= 12; ++guards) {
    check_pass(bits, {.address_bits = bits,
                      .live_bits = bits,
                      .steps = 1,
                      .max_width = 2,
                      .most_tables = 1,
                      .least_guards = guards});
  }
}

TEST_P(BackendSuite, RunsStepsCrowdedWithTablesAndSelectors) {
  for (const int qubits : {8, tiled_qubits()}) {
    const int bits = std::max(qubits, limits(qubits).tile_bits);
    check_pass(qubits, {.address_bits = bits, .live_bits = bits, .steps = 20, .crowded = true});
  }
}

TEST_P(BackendSuite, RunsMatricesInSchmidtForm) {
  for (int round = 0; round < 40; ++round) {
    const int qubits = round == 0 ? tiled_qubits() : 11;
    const int bits = std::max(qubits, limits(qubits).tile_bits);
    check_pass(qubits, {.address_bits = bits,
                        .live_bits = bits,
                        .min_width = 2,
                        .max_width = 2,
                        .schmidt_forms = true});
  }
}

TEST_P(BackendSuite, GrowsTheStateWithoutReadingWhatIsNotLive) {
  const int qubits = tiled_qubits();
  const int tile_bits = limits(qubits).tile_bits;
  for (int bits = tile_bits; bits <= qubits; ++bits) {
    check_pass(qubits, {.address_bits = bits, .live_bits = 0});
    check_pass(qubits, {.address_bits = bits, .live_bits = tile_bits});
  }
}

TEST_P(BackendSuite, RearrangesTiles) {
  for (const int qubits : {3, 9, tiled_qubits()}) {
    const int bits = std::max(qubits, limits(qubits).tile_bits);
    for (const int steps : {0, 6}) {
      check_pass(qubits,
                 {.address_bits = bits, .live_bits = bits, .steps = steps, .rearranges = true});
    }
  }
}

TEST_P(BackendSuite, LetsStepsChangeTheNorm) {
  const int bits = tiled_qubits();
  check_pass(bits, {.address_bits = bits, .live_bits = bits, .unitary = false});
}

TEST_P(BackendSuite, RunsRowsWithSharedOrOwnCoefficients) {
  for (const int qubits : {4, tiled_qubits() - 1}) {
    const int bits = std::max(qubits, limits(qubits).tile_bits);
    PassRecipe recipe{.address_bits = bits, .live_bits = bits, .steps = 6};
    check_pass(qubits, recipe, /*rows=*/3);
    recipe.coefficient_rows = 3;
    check_pass(qubits, recipe, /*rows=*/3);
    recipe.live_bits = 0;
    recipe.address_bits = limits(qubits).tile_bits;
    check_pass(qubits, recipe, /*rows=*/3);
  }
}

TEST_P(BackendSuite, RunsRowsWithPatches) {
  for (const int qubits : {4, tiled_qubits() - 1}) {
    const int bits = std::max(qubits, limits(qubits).tile_bits);
    PassRecipe recipe{.address_bits = bits, .live_bits = bits, .steps = 6};
    recipe.coefficient_rows = 7;
    recipe.patches = true;
    check_pass(qubits, recipe, /*rows=*/7);
    recipe.steps = 1;
    recipe.min_width = recipe.max_width = 2;
    check_pass(qubits, recipe, /*rows=*/7);
  }
}

TEST_P(BackendSuite, CopiesAndSamplesEachRowApart) {
  // The weights of so many rows overflow a sum in fixed point.
  constexpr std::size_t kRows = 40;
  const int bits = limits(4).tile_bits;
  start(bits + 1, bits, kRows);
  std::vector<std::size_t> ends;
  for (std::size_t row = 0; row < kRows; ++row) {
    const auto own = std::span(state_).subspan(row << (bits + 1), kernels::bit(bits));
    std::ranges::fill(own, 0);
    own[row * 517 % own.size()] = 0.6;
    own[(row * 517 + own.size() / 2) % own.size()] = 0.8;
    ends.push_back((row + 1) / 2 * 1000);  // Every other row has no shots.
  }
  upload();
  const std::size_t row_bytes = amplitude_bytes(shape_.precision) << (bits + 1);
  backend_->copy_row(0, static_cast<std::byte*>(backend_->data()) + 3 * row_bytes, bits);
  std::vector<std::uint64_t> shots(ends.back());
  backend_->sample_rows(ends, bits, 1, kernels::unit_vectors(bits), shots);
  for (std::size_t row = 1; row < kRows; row += 2) {
    const auto own = std::span(shots).subspan(ends[row - 1], 1000);
    const kernels::Index light = row * 517 % kernels::bit(bits);
    const auto hits = std::ranges::count(own, light);
    EXPECT_NEAR(hits, 360, 76) << row;
    EXPECT_EQ(hits + std::ranges::count(own, light ^ kernels::bit(bits - 1)), 1000) << row;
  }
  EXPECT_EQ(download()[3 * 517 % kernels::bit(bits)].real(), single() ? 0.6F : 0.6);
}

TEST_P(BackendSuite, SeesTheRankAboveTheAddressBitsOfThePass) {
  const int qubits = tiled_qubits();
  for (const int live_bits : {0, qubits - 1}) {
    check_pass(
        qubits,
        {.address_bits = qubits - 1, .live_bits = live_bits, .steps = 20, .rearranges = true},
        /*rows=*/1, /*rank=*/5);
  }
}

TEST_P(BackendSuite, ClearsEveryRowAboveTheLiveBits) {
  const int bits = tiled_qubits();
  start(bits, bits - 2, /*rows=*/2);
  backend_->clear(bits - 2, bits);
  std::ranges::replace_if(
      state_, [](kernels::Complex a) { return std::isnan(a.real()); }, 0);
  EXPECT_TRUE(download() == state_);
}

TEST_P(BackendSuite, ReadsAmplitudes) {
  start(tiled_qubits(), tiled_qubits());
  std::vector<kernels::Index> addresses(1000);
  for (auto& address : addresses) address = random_() % state_.size();
  std::vector<kernels::Complex> out(addresses.size());
  backend_->read(addresses, out);
  for (std::size_t i = 0; i < out.size(); ++i) ASSERT_EQ(out[i], state_[addresses[i]]) << i;
}

TEST_P(BackendSuite, GathersAnyAffineRange) {
  const int bits = tiled_qubits() + 2;
  start(bits, bits - 1);
  for (const int count : {0, 1, 4, 7, 11, bits}) {
    const kernels::Vectors columns = random_basis(count, bits, random_);
    const kernels::Index origin = random_() % state_.size();
    const auto out = gather(bits - 1, {origin, columns});
    for (kernels::Index i = 0; i < out.size(); ++i) {
      const kernels::Index address = origin ^ kernels::combine(columns, i);
      ASSERT_EQ(out[i], address < state_.size() / 2 ? state_[address] : 0) << count << ' ' << i;
    }
  }
}

TEST_P(BackendSuite, SumsMarginals) {
  const int bits = tiled_qubits() + 2;
  start(bits, bits);
  for (const int count : {0, 3, 12, bits}) {
    const kernels::Vectors columns =
        kernels::Subspace(random_basis(count, bits, random_)).reduced_rows();
    const kernels::Index all = kernels::low_bits(count);
    const kernels::Index origin = random_() % state_.size();
    for (const kernels::Index kept : {kernels::Index{0}, all & 5, all & random_(), all}) {
      std::vector<double> out(kernels::bit(std::popcount(kept)), -1);
      backend_->marginal({origin, columns}, kept, out);
      for (kernels::Index outcome = 0; outcome < out.size(); ++outcome) {
        long double sum = 0;
        for (kernels::Index rest = 0; rest <= all / out.size(); ++rest) {
          const auto item = kernels::deposit(outcome, kept) | kernels::deposit(rest, all ^ kept);
          sum += std::norm(state_[origin ^ kernels::combine(columns, item)]);
        }
        const auto expected = static_cast<double>(sum);
        ASSERT_NEAR(out[outcome], expected, expected * tolerance()) << count << ' ' << kept;
      }
    }
  }
}

TEST_P(BackendSuite, SumsCorrelationsOfEveryRow) {
  for (const int qubits : {1, 2, 4, tiled_qubits() + 1}) {
    const int bits = std::max(qubits, limits(qubits).tile_bits);
    constexpr std::size_t kRows = 3;
    start(bits + 1, bits, kRows);
    const kernels::Index all = kernels::low_bits(bits);
    const std::vector<kernels::Index> directions{0, 1, all, all / 2 + 1, all & random_()};
    std::vector<kernels::Correlation> terms(1100);
    for (auto& [direction, sign] : terms) {
      direction = directions[random_() % 2 == 0 ? 0 : random_() % directions.size()];
      sign = random_() & (kernels::low_bits(bits + 1) | kernels::kNegated);
    }
    // Directions with few terms, whose signs read few bits.
    for (int j = 1; j < bits; ++j) {
      terms.push_back(
          {kernels::bit(j) | random_() % 2, j % 3 == 0 ? 0 : random_() & random_() & all});
    }
    std::vector<double> out(kRows * terms.size(), -1);
    backend_->correlate(bits, terms, out, {});
    for (std::size_t i = 0; i < out.size(); ++i) {
      if (i % 53 != 0 && (i < 1100 || i >= terms.size())) continue;
      const auto [direction, sign] = terms[i % terms.size()];
      const kernels::Complex* row = &state_[i / terms.size() << (bits + 1)];
      kernels::Complex sum = 0;
      for (kernels::Index a = 0; a <= all; ++a) {
        sum += (kernels::value_at(sign, a) ? -1.0 : 1.0) * std::conj(row[a ^ direction]) * row[a];
      }
      ASSERT_NEAR(out[i], sum.real() + sum.imag(), 1e-12) << qubits << ' ' << i;
    }
  }
}

TEST_P(BackendSuite, SumsProbesBetweenSteps) {
  using namespace kernels;  // NOLINT(google-build-using-namespace)
  for (const int qubits : {2, 3, 5, 7, 10, tiled_qubits() - 1}) {
    const int bits = std::max(qubits, limits(qubits).tile_bits);
    start(bits, bits);
    const auto [pass, coefficients] =
        random_pass(limits(qubits), {bits, bits, /*steps=*/3, 0, /*max_width=*/2}, random_);
    std::vector<Probe> probes;
    std::vector<double> expected;
    const auto add = [&](std::size_t steps, Index direction, Parity sign) {
      probes.push_back({steps, {direction, sign}});
      Complex sum = 0;
      for (Index a = 0; a < state_.size(); ++a) {
        sum += (value_at(sign, a) ? -1.0 : 1.0) * std::conj(state_[a ^ direction]) * state_[a];
      }
      expected.push_back(sum.real() + sum.imag());
    };
    const auto any_sign = [&] { return random_() & (low_bits(bits) | kNegated); };
    Pass one = pass;
    for (std::size_t steps = 0; steps <= pass.steps.size(); ++steps) {
      // The first are the directions that lie within a vector.
      const Vectors cells =
          steps == 0 ? unit_vectors(2) : random_basis(2, pass.tile.size(), random_);
      const Index u = combine(pass.tile, cells[0]);
      const Index v = combine(pass.tile, cells[1]);
      const auto sign_with = [&](bool flipped_by_v) {
        Parity sign = 0;
        while (!flips(sign, u) || flips(sign, v) != flipped_by_v) sign = any_sign();
        return sign;
      };
      const Parity shared = sign_with(true);
      add(steps, u ^ v, sign_with(false));
      add(steps, u ^ v, shared);
      add(steps, u, shared ^ kNegated);
      for (int i = 0; i < (steps == 1 ? 40 : 2); ++i) add(steps, v, any_sign());
      if (steps == pass.steps.size()) break;
      one.steps = {pass.steps[steps]};
      run_pass_reference(shape_, one, coefficients, state_);
    }
    std::vector<double> sums(probes.size(), -1);
    backend_->run_probed(pass, coefficients, probes, sums, [](double) {});
    for (std::size_t i = 0; i < sums.size(); ++i) {
      ASSERT_NEAR(sums[i], expected[i], tolerance()) << "qubits " << qubits << ", probe " << i;
    }
    const Amplitudes actual = download();
    for (Index a = 0; a < actual.size(); ++a)
      ASSERT_LT(std::abs(actual[a] - state_[a]), tolerance());
  }
}

TEST_P(BackendSuite, SamplesByProbabilityAndNeverAZeroAmplitude) {
  constexpr double kShots = 40000;
  for (const int qubits : {2, tiled_qubits() + 2}) {
    const int bits = std::max(qubits, limits(qubits).tile_bits);
    start(bits + 1, bits);
    // A few addresses, in clusters and alone, share the weight as 1 : 2 : 3 and so on.
    std::fill_n(state_.begin(), kernels::bit(bits), 0);
    kernels::Index address = 0;
    for (int i = 1; i <= 8; ++i) {
      address = (i % 2 == 0 ? address + 1 : random_()) % kernels::bit(qubits);
      state_[address] = std::polar(std::sqrt(std::norm(state_[address]) + i / 36.0), 1.0 * i);
    }
    upload();
    kernels::Vectors outcome = random_basis(bits, bits, random_);
    outcome[0] |= kernels::kNegated;
    std::vector<std::uint64_t> shots(static_cast<std::size_t>(kShots));
    backend_->sample(0, bits, 7, outcome, shots);

    double explained = 0;
    for (address = 0; address < kernels::bit(bits); ++address) {
      const double mean = kShots * std::norm(state_[address]);
      if (mean == 0) continue;
      const auto hits =
          static_cast<double>(std::ranges::count(shots, kernels::value_at(outcome, address)));
      EXPECT_NEAR(hits, mean, 5 * std::sqrt(mean)) << address;
      explained += hits;
    }
    EXPECT_EQ(explained, kShots);

    std::vector<std::uint64_t> fewer(100);
    backend_->sample(0, bits, 7, outcome, fewer);
    EXPECT_TRUE(std::equal(fewer.begin(), fewer.end(), shots.begin()));
    backend_->sample(0, bits, 8, outcome, fewer);
    EXPECT_FALSE(std::equal(fewer.begin(), fewer.end(), shots.begin()));
  }
}

}  // namespace qstride::test
