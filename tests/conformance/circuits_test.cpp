// Whole circuits against the reference, global phase included.
#include <algorithm>
#include <numbers>

#include "circuits/families.h"
#include "tests/conformance/fixture.h"

namespace qstride::test {
namespace {

constexpr int kWidest = 18;

Mix permutations_and_phases() {
  return {.gates = {"cx", "cx", "cx", "cx", "x", "swap", "ccx", "cswap", "dcx", "y", "cz", "t",
                    "rz", "rzz", "cp", "diagonal", "gphase", "h", "ry"},
          .control_chance = 0.15};
}

std::string seed_label(std::uint32_t seed) { return "seed " + std::to_string(seed); }

// Small widths are cheap, and so get more seeds.
void at_every_width(std::vector<Scenario>& scenarios,
                    const std::function<Circuit(int, std::uint32_t)>& make) {
  for (int n = 1; n <= kWidest; ++n) {
    for (int i = 0; i < (n < kWide ? 3 : 1); ++i) {
      const std::uint32_t seed = 100 * n + i;
      scenarios.emplace_back(seed_label(seed), make(n, seed));
    }
  }
}

// Rotations inside cx ladders and changes of basis. Some ladders are left open, or cut by a gate.
Circuit ladders(int n, std::uint32_t seed) {
  Rng rng(seed);
  Circuit circuit = entangler(n, seed);
  for (int round = 0; round < 8; ++round) {
    std::vector<int> qubits = rng.permutation(n);
    qubits.resize(1 + below(n, rng));
    std::vector<GateSpec> steps;
    for (const int qubit : qubits) {
      if (const int basis = below(4, rng); basis < 2)
        steps.push_back({basis == 0 ? "h" : "sx", {qubit}});
    }
    for (std::size_t i = 1; i < qubits.size(); ++i)
      steps.push_back({"cx", {qubits[i - 1], qubits[i]}});
    for (const GateSpec& step : steps) circuit.append(step);
    circuit.append(round % 3 == 2 ? "ry" : "rz", {qubits.back()}, {rng.angle()});
    if (round % 4 == 1) circuit.append("rx", {qubits.front()}, {rng.angle()});
    if (round % 4 == 3) steps.resize(steps.size() / 2);
    std::for_each(steps.rbegin(), steps.rend(), [&](const GateSpec& step) {
      circuit.append(step.gate == "sx" ? "sxdg" : step.gate, step.qubits);
    });
  }
  return circuit;
}

TEST_P(Conformance, RandomCircuits) {
  check([](auto& scenarios) {
    at_every_width(scenarios,
                   [](int n, auto seed) { return random_circuit(n, 20 + 12 * n, seed); });
  });
}

TEST_P(Conformance, RandomCircuitsOnADenseState) {
  check([](auto& scenarios) {
    at_every_width(scenarios, [](int n, auto seed) {
      Circuit circuit = entangler(n, seed);
      append_gates(circuit, random_circuit(n, 100, seed, {.max_width = 6}));
      return circuit;
    });
  });
}

TEST_P(Conformance, CircuitsRichInPermutationsAndPhases) {
  check([](auto& scenarios) {
    at_every_width(scenarios, [](int n, auto seed) {
      return random_circuit(n, 20 + 15 * n, seed, permutations_and_phases());
    });
  });
}

// Products of these are often exactly diagonal, a permutation or the identity.
TEST_P(Conformance, CliffordCircuits) {
  check([](auto& scenarios) {
    const Mix mix{.gates = {"h", "h", "s", "sdg", "x", "z", "sx", "cx", "cx", "cz", "swap"},
                  .control_chance = 0};
    at_every_width(scenarios,
                   [&](int n, auto seed) { return random_circuit(n, 20 + 12 * n, seed, mix); });
  });
}

TEST_P(Conformance, CxLadders) {
  check([](auto& scenarios) { at_every_width(scenarios, ladders); });
}

TEST_P(Conformance, AnglesAtAndNearSpecialValues) {
  check([](auto& scenarios) {
    for (const double offset : {0.0, 1e-10, 1e-3}) {
      for (const int n : {3, kWide}) {
        Rng rng(n);
        Circuit circuit = entangler(n);
        const Circuit pattern = random_circuit(n, 150, n);
        for (const Op& op : pattern.ops()) {
          GateSpec spec = std::get<GateOp>(op).spec();
          for (double& angle : spec.params) angle = below(5, rng) * std::numbers::pi / 2 + offset;
          circuit.append(spec);
        }
        scenarios.emplace_back("offset " + testing::PrintToString(offset), circuit);
      }
    }
  });
}

TEST_P(Conformance, CircuitsThatLeaveQubitsIdle) {
  check([](auto& scenarios) {
    for (const int n : {1, 5, kWide + 1}) {
      scenarios.emplace_back("nothing", Circuit(n));
      for (const int busy : {1, (n + 2) / 3, std::max(n - 2, 1)}) {
        const std::uint32_t seed = n + busy;
        Mix mix{.qubits = Rng(seed).permutation(n)};
        mix.qubits.resize(busy);
        scenarios.emplace_back(std::to_string(busy) + " busy", random_circuit(n, 100, seed, mix))
            .then("the others too", random_circuit(n, 30, seed));
      }
    }
  });
}

// Most of the state is still zero here, and qubits are copies of each other.
TEST_P(Conformance, ShortCircuitsOfControlledPermutations) {
  check([](auto& scenarios) {
    const Mix mix{.gates = {"h", "x", "cx", "cx", "swap", "cswap", "dcx", "iswap"},
                  .control_chance = 0.3};
    for (std::uint32_t seed = 0; seed < 100; ++seed) {
      scenarios.emplace_back(seed_label(seed), random_circuit(4, 12, seed, mix));
    }
    scenarios.emplace_back(
        "cswap of a control's copy and an idle qubit",
        Circuit(3).append("h", {2}).append("cx", {2, 0}).append("cswap", {0, 1, 2}));
  });
}

TEST_P(Conformance, SeveralCallsInARow) {
  check([](auto& scenarios) {
    for (const int n : {2, 7, 12, 14, kWide + 1}) {
      const Mix classical{.gates = {"x", "cx", "swap"}, .control_chance = 0};
      scenarios.emplace_back("x, cx and swap", random_circuit(n, 30, 1, classical))
          .then("a narrower circuit", random_circuit(n / 2, 40, 2))
          .then("permutations", random_circuit(n, 80, 3, permutations_and_phases()))
          .then("nothing", Circuit(n))
          .then("x, cx and swap", random_circuit(n, 30, 4, classical))
          .then("a measured circuit", random_circuit(n, 60, 5).barrier().measure({0}, {0}))
          .then("any gates", random_circuit(n, 60, 6));
    }
  });
}

TEST_P(Conformance, BenchmarkFamilies) {
  check([](auto& scenarios) {
    for (const std::string_view name : family_names()) {
      for (const int n : {5, 14})
        scenarios.emplace_back(std::string(name), make_family(name, n, 7));
    }
  });
}

TEST_P(Conformance, GatesComeOneOrAFewToACall) {
  check([](std::vector<Scenario>& scenarios) {
    for (const int qubits : {5, 9, kWide}) {
      // The second start leaves qubits idle or in basis states, so its gates also grow the state.
      for (const Circuit& start : {entangler(qubits), Circuit(qubits).append("x", {1})}) {
        Scenario& scenario = scenarios.emplace_back("the start", start);
        for (int call = 0; call < (qubits == kWide ? 20 : 100); ++call) {
          scenario.then(
              "call " + std::to_string(call),
              random_circuit(qubits, call % 5 == 4 ? 3 : 1, call, {.control_chance = 0.5}));
        }
      }
    }
  });
}

TEST_P(Conformance, GatesWithManyControlsComeAloneOrTogether) {
  check([](std::vector<Scenario>& scenarios) {
    for (const int qubits : {8, kWide}) {
      Scenario& scenario = scenarios.emplace_back("the start", entangler(qubits));
      Circuit together(qubits);
      for (int target = 0; target < qubits; ++target) {
        GateSpec spec{target % 2 == 0 ? "ry" : "p", {target}, {0.7}};
        for (int q = 0; q < qubits - target % 3; ++q) {
          if (q != target) spec.controls.push_back(q);
        }
        together.append(spec);
        scenario.then("alone", Circuit(qubits).append(spec));
      }
      scenario.then("together", together);
    }
  });
}

TEST_P(AtScale, FiveThousandGatesAndTheirInversesReturnTheState) {
  static const Circuit forward = random_circuit(kWide, 5000, 1, {.control_chance = 0.1});
  static const Circuit backward = inverse(forward);
  State state = simulator().state(entangler(kWide));
  const Amplitudes start = read_all(state);
  state.apply(forward);
  EXPECT_GT(distance(read_all(state), start), 1);
  state.apply(backward);
  const double error = distance(read_all(state), start);
  RecordProperty("error", testing::PrintToString(error));
  EXPECT_LT(error, single() ? 1e-4 : 1e-11);
}

}  // namespace
}  // namespace qstride::test
