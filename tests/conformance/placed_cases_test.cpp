// Small circuits with known answers, by each method: bare, and on the low, middle and top qubits of
// a register that is wider than a tile.
#include <gmock/gmock.h>

#include <cmath>
#include <string>

#include "circuits/noise/model.h"
#include "tests/conformance/fixture.h"

namespace qstride::test {
namespace {

using Places = std::vector<int>;

// `check` gets an empty circuit, the places of its `count` qubits, and the options of a run. The
// other qubits start entangled, so that all take memory from the first op on.
template <class Check>
void in_each_place(int count, const Check& check) {
  for (const Method method : {Method::kDensity, Method::kTrajectories}) {
    const int wide = method == Method::kDensity ? kWide / 2 : kWide;
    RunOptions run;
    run.shots = 10'000;
    run.seed = 1;
    run.method = method;
    SCOPED_TRACE(to_string(method));
    check(Circuit(count), placements(count, count)[0], run);
    for (const Places& places : placements(count, wide)) {
      SCOPED_TRACE(places[0]);
      Places others = placements(wide, wide)[0];
      others.erase(others.begin() + places[0], others.begin() + places[0] + count);
      Circuit around(wide);
      append_gates(around, entangler(wide - count), others);
      const auto start = std::make_shared<const Amplitudes>(reference_state(around));
      run.initial = std::make_shared<const InitialState>(
          tensor::view(start->data(), {std::ssize(*start)}), start);
      check(Circuit(wide), places, run);
    }
  }
}

RunOptions under(NoiseModel model, RunOptions run) {
  run.noise = std::make_shared<const NoiseModel>(std::move(model));
  return run;
}

TEST_P(Conformance, ALateBoundPhaseGivesItsCosine) {
  in_each_place(2, [](Circuit circuit, const Places& q, RunOptions run) {
    circuit.append("x", {q[1]}).append("h", {q[0]});
    circuit.append_symbolic({"cp", {q[1], q[0]}}, {Expression::parameter("t")});
    const Ansatz ansatz(circuit.append("h", {q[0]}));
    run.observables = {Observable(std::string("Z").append(std::to_string(q[0])))};
    const std::vector ts{0.0, 0.7};
    EXPECT_THAT(
        simulator().sweep_expectations(ansatz, {ansatz, {{"t", Series(ts)}}}, run).all.expectations,
        testing::Pointwise(testing::DoubleNear(tolerance()), {1.0, std::cos(0.7)}));
  });
}

TEST_P(Conformance, MeasuringTwiceGivesFourEqualOutcomes) {
  in_each_place(1, [](Circuit circuit, const Places& q, const RunOptions& run) {
    circuit.append("h", q).measure(q, {0}).append("h", q).measure(q, {1});
    expect_follows(simulator().run(circuit, run),
                   {{"00", 0.25}, {"01", 0.25}, {"10", 0.25}, {"11", 0.25}});
  });
}

TEST_P(Conformance, TeleportationAlwaysArrives) {
  in_each_place(3, [](Circuit circuit, const Places& q, const RunOptions& run) {
    circuit.append("ry", {q[0]}, {1.0}).append("h", {q[1]}).append("cx", {q[1], q[2]});
    circuit.append("cx", {q[0], q[1]}).append("h", {q[0]}).measure({q[0], q[1]}, {0, 1});
    circuit.begin_if(Expression::bits({1})).append("x", {q[2]}).end_block();
    circuit.begin_if(Expression::bits({0})).append("z", {q[2]}).end_block();
    circuit.append("ry", {q[2]}, {-1.0}).measure({q[2]}, {2});
    expect_follows(simulator().run(circuit, run),
                   {{"000", 0.25}, {"001", 0.25}, {"010", 0.25}, {"011", 0.25}});
  });
}

// The reset keeps the second measurement from being final.
TEST_P(Conformance, AMeasurementStaysFinalUntilItsBitIsReadByEachMethod) {
  in_each_place(2, [](Circuit circuit, const Places& q, RunOptions run) {
    circuit.append("h", {q[1]}).append("x", {q[0]});
    circuit.measure({q[1]}, {0}).measure({q[0]}, {0}).reset({q[0]});
    run.observables = {Observable(std::string("X").append(std::to_string(q[1])))};
    const Result result = simulator().run(circuit, run);
    EXPECT_NEAR(result.expectations[0], 1, tolerance());
    expect_follows(result, {{"1", 1}});
    circuit.begin_if(Expression::bits({0})).append("x", {q[0]}).end_block();
    EXPECT_NEAR(simulator().run(circuit, run).expectations[0], 0, tolerance());
  });
}

TEST_P(Conformance, ANamedGateInAConditionalGetsItsNoiseAndAnUnusedRuleWarns) {
  NoiseModel model;
  model.add({{"mine"}, {}, {gate_error({"bit_flip", {}, {0.2}})}});
  model.add({{"absent"}, {}, {gate_error({"bit_flip", {}, {0.5}})}});
  in_each_place(2, [&](Circuit circuit, const Places& q, const RunOptions& run) {
    circuit.append("h", {q[0]}).measure({q[0]}, {0}).begin_if(Expression::bits({0}));
    circuit.append("x", {q[1]}).label("mine", std::vector{q[1]}).end_block().measure({q[1]}, {1});
    const Result result = simulator().run(circuit, under(model, run));
    expect_follows(result, {{"00", 0.5}, {"11", 0.4}, {"01", 0.1}});
    EXPECT_THAT(result.warnings, testing::Contains(testing::HasSubstr("absent")));
  });
}

TEST_P(Conformance, AOneIsMisreadInAFifthOfTheShots) {
  NoiseModel model;
  model.add_readout({std::make_shared<const ReadoutError>(std::vector{1., 0., 0.2, 0.8})});
  in_each_place(1, [&](Circuit circuit, const Places& q, const RunOptions& run) {
    expect_follows(simulator().run(circuit.append("x", q).measure(q, {0}), under(model, run)),
                   {{"0", 0.2}, {"1", 0.8}});
  });
}

TEST_P(Conformance, OneQubitDecaysAsKnown) {
  const auto check = [](const char* gate, ChannelSpec channel, double one, double x) {
    in_each_place(1, [&](Circuit circuit, const Places& q, RunOptions run) {
      channel.qubits = q;
      run.shots = 100'000;
      run.observables = {Observable(std::string("X").append(std::to_string(q[0])))};
      const Result result =
          simulator().run(circuit.append(gate, q).channel(channel).measure(q, {0}), run);
      expect_follows(result, {{"0", 1 - one}, {"1", one}});
      EXPECT_NEAR(result.expectations[0], x, 5 * result.standard_errors[0] + 2e-5);
    });
  };
  check("h", {"amplitude_damping", {}, {0.36}}, 0.32, 0.8);
  check("x", {"thermal_relaxation", {}, {100, 150, 50}}, 0.60653, 0);
  check("h", {"thermal_relaxation", {}, {100, 150, 50}}, 0.60653 / 2, 0.71653);
}

TEST_P(Conformance, AModelOfAWholeChipCostsWhatItsUsedQubitsDo) {
  const auto chip = [](int qubits) {
    NoiseModel model;
    for (int q = 0; q < qubits; ++q) {
      model.add({{"h"}, {q}, {gate_error({"amplitude_damping", {}, {0.05}})}});
      if (q > 0) model.add({{"cx"}, {q - 1, q}, {gate_error({"depolarizing", {}, {0.1}})}});
      model.add_readout({std::make_shared<const ReadoutError>(std::vector{1., 0., 0.2, 0.8}), {q}});
    }
    return model;
  };
  const Circuit bell = Circuit(2).append("h", {0}).append("cx", {0, 1}).measure({0, 1}, {0, 1});
  for (const Method method : {Method::kAuto, Method::kDensity, Method::kTrajectories}) {
    RunOptions run;
    run.seed = 1;
    run.method = method;
    const auto work_under = [&](int qubits) {
      const RunOptions noisy = under(chip(qubits), run);
      const Result result = simulator().run(bell, noisy);
      const PlanSummary plan = simulator().plan(bell, noisy);
      EXPECT_EQ(result.samples.counts().size(), 4);
      return std::tuple(result.samples.counts(), result.passes, plan.blocks, plan.bytes_needed);
    };
    EXPECT_EQ(work_under(127), work_under(2)) << to_string(method);
  }
}

}  // namespace
}  // namespace qstride::test
