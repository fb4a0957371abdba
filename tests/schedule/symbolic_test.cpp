// What plans with symbolic angles cost, and that they are kept.
#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "circuits/families.h"
#include "kernels/cuda/encode.h"
#include "simulator/variational/lanes.h"
#include "simulator/variational/plan.h"
#include "tests/support/symbolic_circuits.h"

namespace qstride::test {
namespace {

kernels::PassLimits card_limits(bool wide) {
  return kernels::cuda::limits({kernels::cuda::geometry_for(Precision::kSingle, wide), wide, wide});
}

TEST(SymbolicPlan, IsKeptUntilFourOthersHaveBeenUsed) {
  const Ansatz ansatz(symbolic_copy(make_family("hea", 4, 1)));
  const auto plan = [&](int bits) { return ansatz.planner().plan(card_limits(false), bits, {}); };
  const auto first = plan(12);
  const auto second = plan(13);
  for (const int bits : {14, 15, 12, 16}) plan(bits);
  EXPECT_EQ(plan(12), first);
  EXPECT_NE(plan(13), second);
}

TEST(SymbolicPlan, GivesASmallAnsatzOneSmallMatrixForEachPairOfRotations) {
  const Ansatz ansatz(symbolic_copy(make_family("hea", 12, 1)));
  std::size_t numbers = 0;
  for (const auto& planned : ansatz.planner().plan(card_limits(false), 12, {})->passes) {
    numbers += planned.start.values.size();
  }
  EXPECT_LE(numbers, 72 * 16 * 5 / 4);
}

TEST(SymbolicPlan, TakesAboutThePassesOfOneWithValues) {
  for (const char* family : {"hea", "qaoa", "ising", "ucc"}) {
    const Circuit circuit = make_family(family, 26, 1);
    const auto passes = [](const Ansatz& ansatz) {
      return ansatz.planner().plan(card_limits(true), 26, {})->passes.size();
    };
    EXPECT_LE(passes(Ansatz(symbolic_copy(circuit))), passes(Ansatz(circuit)) + 1) << family;
  }
}

TEST(SymbolicPlan, HasSinesAndCosinesToRounding) {
  for (const double x : random_angles(2000, 1)) {
    const variational::Lanes angles{x, 1e5 * x, std::round(x) * std::numbers::pi / 2, 1e200 * x};
    const variational::ComplexLanes z = variational::cis(angles);
    for (int lane = 0; lane < variational::kLanes; ++lane) {
      ASSERT_NEAR(z.re[lane], std::cos(angles[lane]), 3e-16) << angles[lane];
      ASSERT_NEAR(z.im[lane], std::sin(angles[lane]), 3e-16) << angles[lane];
    }
  }
}

}  // namespace
}  // namespace qstride::test
