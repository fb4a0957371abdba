// The uses of a channel's log-determinant, each with its exact value, and the traps on the way.
#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <numbers>

#include "qstride/qstride.h"
#include "tests/support/refusal.h"

namespace qstride::channel {
namespace {

using std::log;
using std::numbers::pi;
using test::HasSubstr;
using test::refusal;

Channel damping(double gamma) { return from_spec({"amplitude_damping", {}, {gamma}}); }
Channel depolarizing(double p) { return from_spec({"depolarizing", {}, {p}}); }
Channel gate(const char* name, double angle) {
  return from_circuit(Circuit(1).append(name, {0}, {angle}));
}
double log_det(const Channel& one) { return one.slogdet().log_abs[0]; }

// Forgets the factors.
Channel as_matrix(const Channel& one) { return from_superoperator(to_superoperator(one).view()); }

ContextTest test_of(const std::vector<double>& repeats, const std::vector<Channel>& channels,
                    std::optional<ArrayView<double>> shots = {}) {
  const Array<double> p = outcome_probabilities(Channel::stack(channels));
  return context_test({{repeats.data(), {std::ssize(repeats)}}, p.view(), false, std::move(shots)});
}

TEST(LogDeterminant, MeasuresTheContractionOfTheStateSpace) {
  EXPECT_NEAR(log_det(damping(0.1)), 2 * log(0.9), 1e-15);
  EXPECT_NEAR(log_det(depolarizing(0.1)), 3 * log(0.9), 1e-15);
  const Channel both = damping(0.1).tensor(depolarizing(0.1));
  EXPECT_NEAR(log_det(both), 20 * log(0.9), 1e-14);
  EXPECT_NEAR(log_det(as_matrix(both)), 20 * log(0.9), 1e-14);
}

TEST(LogDeterminant, OfRelaxationIgnoresTheDrive) {
  EXPECT_NEAR(log_det(from_spec({"thermal_relaxation", {}, {50, 70, 10}})), -17.0 / 35, 1e-15);
  const Channel step =
      from_spec({"thermal_relaxation", {}, {50, 70, 0.1}}).compose(gate("rx", 0.3));
  EXPECT_NEAR(log_det(as_matrix(step.power(100))), -17.0 / 35, 1e-12);
}

TEST(LogDeterminant, OfACircuitCountsItsIdleQubits) {
  for (const int n : {3, 127, 2000}) {
    Circuit circuit(n);
    circuit.append("h", {0}).append("cx", {0, 1}).channel({"amplitude_damping", {1}, {0.1}});
    const double c = std::cos(0.3);
    circuit.channel({"coherent_error", {2}, {}, {{c, -std::sin(0.3), std::sin(0.3), c}}});
    const CircuitDeterminant total = circuit_slogdet(circuit.measure({1}, {0}));
    EXPECT_EQ(total.sign, 1);
    EXPECT_NEAR(total.mean_log_abs, log(0.9) / 2, 1e-16);
    EXPECT_EQ(total.log_abs, std::ldexp(total.mean_log_abs, 2 * n));
    if (n > 3) continue;
    EXPECT_NEAR(total.log_abs, 32 * log(0.9), 1e-14);
    EXPECT_NEAR(log_det(as_matrix(from_circuit(circuit))), 32 * log(0.9), 1e-13);
  }
}

TEST(LogDeterminant, BelowZeroRulesOutMarkovianEvolution) {
  const Channel flip = from_spec({"pauli_channel", {}, {1.0 / 3, 1.0 / 3, 1.0 / 3}});
  EXPECT_NEAR(flip.slogdet().sign[0] * std::exp(log_det(flip)), -1.0 / 27, 1e-16);
  EXPECT_TRUE(rules_out_markovian(flip)[0]);
  EXPECT_TRUE(rules_out_markovian(flip.power(3))[0]);
  EXPECT_FALSE(rules_out_markovian(flip.power(2))[0]);
}

TEST(LogDeterminant, GivesTheUnitarity) {
  EXPECT_NEAR(unitarity(damping(0.02))[0], 0.973422620611683, 1e-15);
  EXPECT_NEAR(frobenius_unitarity(damping(0.02))[0], (2 * 0.98 + 0.98 * 0.98) / 3, 1e-15);
}

TEST(LogDeterminant, OfOutcomesIsLinearInTheRepeats) {
  const Channel step = gate("rx", pi / 2).compose(damping(0.02));
  const ContextTest test = test_of({0, 7, 50}, {step.power(0), step.power(7), step.power(50)});
  EXPECT_NEAR(test.log_abs[2], -log(4) + 100 * log(0.98), 1e-12);
  EXPECT_NEAR(test.slope, 2 * log(0.98), 1e-13);
  EXPECT_EQ(test.verdict, ContextTest::Verdict::kConsistent);
}

TEST(LogDeterminant, OfOutcomesShowsAHiddenQubit) {
  const Channel step = from_circuit(Circuit(2).append("rzz", {0, 1}, {0.1}));
  const auto seen = [&](int m) { return step.power(m).partial_trace(std::array{1}); };
  const ContextTest test = test_of({0, 5, 10}, {seen(0), seen(5), seen(10)});
  EXPECT_NEAR(test.log_abs[1] - test.log_abs[0], 2 * log(std::cos(0.5)), 1e-14);
  EXPECT_EQ(test.verdict, ContextTest::Verdict::kContextDependent);
}

TEST(LogDeterminant, OfOutcomesHasAnErrorBar) {
  const double shots = 1e5;
  const ContextTest test = test_of({1}, {depolarizing(0.1)}, ArrayView<double>{&shots});
  EXPECT_NEAR(test.deviations[0], 0.005908, 5e-7);
  EXPECT_EQ(test.verdict, ContextTest::Verdict::kUndecided);
}

TEST(LogDeterminant, RisesWhereEvolutionIsNotMarkovian) {
  // The grid holds the zeros of g, and its extremes at multiples of 2 pi / 3.
  std::vector<double> gammas;
  for (int turn = 0; turn < 10; ++turn) {
    for (const double phase : {0.0, 1.0, pi - std::atan(3.0), 2.5}) {
      const double t = (turn * pi + phase) / 1.5;
      const double g = std::exp(-t / 2) * (std::cos(1.5 * t) + std::sin(1.5 * t) / 3);
      gammas.push_back(1 - g * g);
    }
  }
  const Channel evolution = from_spec({"amplitude_damping"}, {gammas.data(), {40, 1}});
  EXPECT_NEAR(non_markovianity(evolution)[0], 1 / std::expm1(4 * pi / 3), 1e-15);
}

TEST(LogDeterminant, ComesWithTheInverseThatCancelsErrors) {
  const auto [weights, overhead] = cancellation(depolarizing(0.1));
  EXPECT_THAT(
      std::vector(weights.begin(), weights.end()),
      testing::Pointwise(testing::DoubleNear(1e-15), {13.0 / 12, -1.0 / 36, -1.0 / 36, -1.0 / 36}));
  EXPECT_NEAR(overhead[0], 7.0 / 6, 1e-15);
  EXPECT_THAT(refusal([] { cancellation(damping(0.1)); }), HasSubstr("twirl it first"));
}

TEST(LogDeterminant, OfReadoutIsASumOverItsBits) {
  NoiseModel model;
  model.add_readout({std::make_shared<const ReadoutError>(std::vector{0.98, 0.02, 0.05, 0.95})});
  EXPECT_NEAR(Mitigator::of_model(model, {0, 1, 2}).log_abs(), 12 * log(0.93), 1e-14);
}

TEST(Trap, ALongProductKeepsTheSumOfItsSteps) {
  const Channel step = gate("rx", 0.7).compose(gate("rz", 0.4)).compose(depolarizing(0.1));
  Channel product = step;
  for (int i = 1; i < 400; ++i) product = product.compose(step);
  EXPECT_NEAR(log_det(product), 1200 * log(0.9), 1e-10);
  EXPECT_NEAR(log_det(step.power(400)), 1200 * log(0.9), 1e-10);
  EXPECT_EQ(as_matrix(product).slogdet().sign[0], 0);
}

TEST(Trap, WeakNoiseIsResolved) { EXPECT_NEAR(log_det(depolarizing(1e-10)), -3e-10, 2e-15); }

TEST(Trap, ARotatedResetIsSingular) {
  const Channel rotated = gate("ry", 0.7).compose(damping(1)).compose(gate("rx", 0.3));
  for (const Channel& reset : {rotated, as_matrix(rotated.compose(gate("ry", 1.1)))}) {
    EXPECT_EQ(reset.slogdet().sign[0], 0);
    EXPECT_EQ(log_det(reset), -std::numeric_limits<double>::infinity());
    EXPECT_GT(reset.slogdet().condition[0], 1e15);
    EXPECT_THAT(refusal([&] { reset.inverse(); }), HasSubstr("has no inverse"));
  }
}

TEST(Trap, AUnitaryWithAZeroDiagonalHasTheDeterminant1) {
  const Channel flip = as_matrix(from_circuit(Circuit(2).append("x", {0}).append("y", {1})));
  EXPECT_EQ(flip.slogdet().sign[0], 1);
  EXPECT_EQ(log_det(flip), 0);
}

}  // namespace
}  // namespace qstride::channel
