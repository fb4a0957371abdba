// How the back ends sum correlations. Those of one direction share a walk over the pairs of
// amplitudes that it joins. A pair gives two real numbers, one for the signs that are equal on its
// ends and one for those that differ. A Walsh-Hadamard transform of a block of such numbers holds
// their sum under every sign at once, so a term costs one addition a block.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "kernels/backend.h"

namespace qstride::kernels {

struct PairTerm {
  Parity sign = 0;         // Over the numbers of the pairs.
  std::uint32_t odd = 0;   // Which of a pair's two numbers it sums.
  std::uint32_t slot = 0;  // Its place among the correlations.
};

struct PairGroup {
  Index step = 0;   // From a pair's first address to its second.
  Index below = 0;  // The address bits under the highest of `step`, which is 0 in a first address.
  bool diagonal = false;  // The direction is zero, and the pairing only halves the walk.
  std::uint32_t first = 0;
  std::uint32_t count = 0;

  constexpr Index address(Index pair) const { return (pair & below) | (pair & ~below) << 1; }

  constexpr std::array<double, 2> numbers(double ar, double ai, double br, double bi) const {
    if (!diagonal) return {2 * (ar * br + ai * bi), 2 * (ai * br - ar * bi)};
    const double a = ar * ar + ai * ai;
    const double b = br * br + bi * bi;
    return {a + b, a - b};
  }
};

struct Pairing {
  // No group has terms on both sides of a multiple of kMostTerms.
  static constexpr std::uint32_t kMostTerms = 1024;

  Pairing(std::span<const Correlation> correlations, int live_bits) {
    std::vector<std::uint32_t> order(correlations.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](auto slot) { return correlations[slot].direction; });
    Index previous = 0;
    for (const std::uint32_t slot : order) {
      const auto [direction, sign] = correlations[slot];
      const Index step = direction != 0 ? direction : bit(live_bits - 1);
      const Index below = std::bit_floor(step) - 1;
      const auto first = static_cast<std::uint32_t>(terms.size());
      if (first % kMostTerms == 0 || direction != previous) {
        groups.push_back({step, below, direction == 0, first, 0});
      }
      ++groups.back().count;
      previous = direction;
      terms.push_back({(sign & (below | kNegated)) | ((sign & ~kNegated) >> 1 & ~below),
                       flips(sign, step) ? 1U : 0U, slot});
    }
  }

  std::vector<PairGroup> groups;
  std::vector<PairTerm> terms;
};

// In place and without normalising: values[s] becomes the sum over i of (-1)^|s & i| values[i].
constexpr void walsh_hadamard(double* values, std::size_t size) {
  for (std::size_t half = 1; half < size; half *= 2) {
    for (std::size_t first = 0; first < size; first += 2 * half) {
      for (std::size_t i = first; i < first + half; ++i) {
        const double other = values[i + half];
        values[i + half] = values[i] - other;
        values[i] += other;
      }
    }
  }
}

}  // namespace qstride::kernels
