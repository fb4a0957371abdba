// What plans for sharded states send. They depend on nothing but the circuit.
#include <gtest/gtest.h>

#include <utility>

#include "circuits/families.h"
#include "simulator/simulator.h"
#include "tests/support/random_circuits.h"
#include "tests/support/refusal.h"

namespace qstride::test {
namespace {

PlanSummary plan_on_cards(const Circuit& circuit, int ranks,
                          Precision precision = Precision::kSingle) {
  return Simulator({.precision = precision}).plan(circuit, {}, {ranks, "h100"});
}

TEST(Stages, AreFewAtThirtySixQubitsOnEightRanks) {
  for (const auto& [family, most] : {std::pair{"qft", 2U}, std::pair{"qv", 10U}}) {
    const Circuit circuit = make_family(family, 36);
    EXPECT_LE(plan_on_cards(circuit, 8).exchanges, most) << family;
    EXPECT_LE(plan_on_cards(circuit, 8, Precision::kDouble).exchanges, most) << family;
    EXPECT_LE(Simulator({.device = Device::kCpu}).plan(circuit, {}, {8, ""}).exchanges, most);
  }
}

TEST(Stages, GiveEachRankItsShareOfMemoryAndWork) {
  const Circuit circuit = make_family("rcs", 36);
  const PlanSummary whole = plan_on_cards(circuit, 1);
  const PlanSummary sharded = plan_on_cards(circuit, 8);
  EXPECT_EQ(whole.exchanges, 0U);
  EXPECT_FALSE(whole.fits());
  EXPECT_EQ(sharded.shards, 8);
  EXPECT_EQ(sharded.bytes_needed, 0x1p36);
  EXPECT_TRUE(sharded.fits());
  EXPECT_GT(sharded.bytes_sent, 0);
  EXPECT_LE(sharded.bytes_sent, static_cast<double>(sharded.exchanges) * 0x1p36 * 7 / 8);
  EXPECT_LT(sharded.full_passes - sharded.sorting_passes, 1.3 * whole.full_passes);
}

TEST(Stages, SendNothingForGrowthPhasesAndControls) {
  constexpr int kQubits = 34;
  Circuit circuit(kQubits);
  for (int q = 0; q < kQubits; ++q) circuit.append("ry", {q}, {0.1 + q});
  for (int q = 1; q < kQubits; ++q) {
    circuit.append("cp", {q - 1, q}, {0.3});
    circuit.append("cry", {q, 0}, {0.2 * q});
  }
  EXPECT_EQ(plan_on_cards(circuit, 8).bytes_sent, 0);
}

TEST(Stages, EndEarlyWhereTheNextPassFinishesTheCircuit) {
  const Circuit circuit = make_family("adder", 26);
  const Simulator simulator({.device = Device::kCpu, .ranks = Ranks::kIndependent});
  EXPECT_LE(simulator.plan(circuit, {}, {2, ""}).passes, simulator.plan(circuit).passes);
}

TEST(Stages, LeaveASmallStateWhole) {
  EXPECT_EQ(plan_on_cards(make_family("qv", 20), 8).shards, 1);
  EXPECT_EQ(plan_on_cards(make_family("qv", 25), 8).shards, 2);
}

TEST(Stages, RefuseAClusterThatCannotBe) {
  const Circuit circuit = entangler(3);
  EXPECT_THAT(refusal([&] { plan_on_cards(circuit, 6); }), HasSubstr("power of two"));
  EXPECT_THAT(refusal([&] { Simulator().plan(circuit, {}, {2, "a100"}); }), HasSubstr("use h100"));
}

}  // namespace
}  // namespace qstride::test
