#include "kernels/cpu/cumulative.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "kernels/random.h"

namespace qstride::kernels::cpu {
namespace {

// Weights that span many orders of magnitude, among stretches that have none.
std::vector<double> uneven_sums(Index items, std::mt19937_64& random) {
  std::vector<double> sums{0};
  const Index certain = random() % items;
  bool is_empty = true;
  for (Index i = 0; i < items; ++i) {
    is_empty ^= random() % 50 == 0;
    const double weight = std::ldexp(0.7, -static_cast<int>(random() % 20));
    sums.push_back(sums.back() + (is_empty && i != certain ? 0 : weight));
  }
  return sums;
}

TEST(Cumulative, DrawsWhatAPlainSearchFindsHoweverManyDrawsAreToCome) {
  std::mt19937_64 random(1);
  Team team(2);
  constexpr Index kDraws = 5000;
  for (const Index items : {1, 2, 31, 32, 1000, 1 << 16}) {
    const std::vector<double> sums = uneven_sums(items, random);
    for (const Index announced : {1, 600, 1 << 22}) {
      const Cumulative cumulative(sums, announced, team);
      std::vector<Index> drawn;
      for (Index first = 0; first < kDraws; first += Cumulative::kBatch) {
        Cumulative::Batch batch;
        cumulative.draw(7, first, kDraws, batch);
        drawn.insert(drawn.end(), batch.items.begin(), batch.items.begin() + batch.count);
      }
      std::vector<Index> expected;
      for (Index i = 0; i < kDraws; ++i) {
        const auto above = std::ranges::upper_bound(sums, uniform(7, i) * sums.back());
        expected.push_back(above - sums.begin() - 1);
      }
      ASSERT_EQ(drawn, expected) << items << " items, " << announced << " draws";
    }
  }
}

}  // namespace
}  // namespace qstride::kernels::cpu
