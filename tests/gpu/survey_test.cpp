// The surveys of correlations, followed on the host as the kernel does.
#include "kernels/cuda/survey.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

#include "kernels/cpu/cpu.h"

namespace qstride::test {
namespace {

using kernels::Index;

double surveyed(const kernels::cuda::SurveyCode& code, std::uint32_t sum, int tile_bits,
                std::span<const kernels::Complex> state) {
  namespace cuda = kernels::cuda;
  const cuda::SurveyRound& round = code.rounds[sum / cuda::kRoundTerms];
  const int term = static_cast<int>(sum % cuda::kRoundTerms);
  const int own = term / cuda::kDirectionTerms;
  double total = 0;
  for (Index thread = 0; thread < state.size() / 16; ++thread) {
    const Index base = kernels::deposit(thread >> (tile_bits - 4), code.outer_mask);
    auto [cell, flips] = round.turns[thread / 32 % kernels::bit(tile_bits - 9)];
    for (int i = 0; i < 5; ++i) {
      if ((thread >> i & 1) == 0) continue;
      cell ^= round.lanes[i].cell;
      flips ^= round.lanes[i].flips;
    }
    for (int pair = 0; pair < 8; ++pair) {
      double sign =
          kernels::value_at(round.signs[term], base) != ((flips >> term & 1) != 0) ? -2 : 2;
      Index first = cell;
      for (int i = 0; i < 3; ++i) {
        if ((pair >> i & 1) == 0) continue;
        first ^= round.registers[i < own ? i : i + 1];
        sign *= round.factors[term][i];
      }
      const auto at = [&](Index place) { return state[base ^ kernels::combine(code.tile, place)]; };
      const kernels::Complex product = std::conj(at(first ^ round.registers[own])) * at(first);
      total += sign * (round.imaginary[own] != 0 ? product.imag() : product.real());
    }
  }
  return total;
}

TEST(Survey, SumsWhatTheCpuDoesWithoutBankConflicts) {
  constexpr int kBits = 15;
  std::mt19937_64 random(1);
  const auto cpu = kernels::cpu::make_backend({.address_bits = kBits}, 1);
  const std::span state(static_cast<kernels::Complex*>(cpu->data()), kernels::bit(kBits));
  std::normal_distribution<double> normal(0, 0.004);
  for (kernels::Complex& amplitude : state) amplitude = {normal(random), normal(random)};

  std::vector<kernels::Correlation> terms;
  for (int group = 0; group < 40; ++group) {
    const Index direction = random() & kernels::low_bits(group % 3 == 0 ? 4 : kBits);
    for (int i = group == 1 ? 13 : 1 + group % 7; i > 0; --i) {
      terms.push_back({direction, random() & (kernels::low_bits(kBits) | kernels::kNegated)});
    }
  }
  std::vector<double> expected(terms.size());
  cpu->correlate(kBits, terms, expected, {});

  for (const Precision precision : {Precision::kSingle, Precision::kDouble}) {
    const int tile_bits = kernels::cuda::survey_tile_bits(precision);
    const auto plan = kernels::cuda::plan_surveys(terms, kBits, precision);
    std::multiset<std::uint32_t> places(plan.rest.begin(), plan.rest.end());
    EXPECT_LT(places.size(), terms.size() / 4);
    for (const auto& [code, sums] : plan.surveys) {
      for (const auto [place, sum] : sums) {
        places.insert(place);
        EXPECT_NEAR(surveyed(code, sum, tile_bits, state), expected[place], 1e-13) << place;
      }
      for (int i = 0; i < tile_bits - 9; ++i) {
        EXPECT_EQ(code.rounds[0].lanes[i].cell % kernels::bit(tile_bits - 9), kernels::bit(i));
      }
    }
    EXPECT_EQ(places.size(), terms.size());
    EXPECT_EQ(std::set(places.begin(), places.end()).size(), terms.size());
  }
}

TEST(Survey, ReadsTheStateOnceForNineDirections) {
  std::mt19937_64 random(2);
  std::vector<kernels::Correlation> terms(900);
  for (auto& term : terms) term.direction = random() & kernels::low_bits(30);
  EXPECT_LE(kernels::cuda::plan_surveys(terms, 30, Precision::kSingle).surveys.size(), 100U);
}

}  // namespace
}  // namespace qstride::test
