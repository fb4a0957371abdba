// Every rewrite of the scheduler against the gate-by-gate reference, global phase included. Tiny
// tiles make small circuits need many passes, growth and rearranging.
#include <gtest/gtest.h>

#include <algorithm>
#include <numbers>
#include <vector>

#include "circuits/families.h"
#include "simulator/circuit_gates.h"
#include "simulator/schedule/restore.h"
#include "simulator/schedule/scheduler.h"
#include "tests/support/pass_reference.h"
#include "tests/support/random_circuits.h"
#include "tests/support/reference.h"

namespace qstride::test {
namespace {

using kernels::bit;
using kernels::PassLimits;

// A state that the literal reading of passes works on. Unwritten memory is NaN.
class PlannedState {
 public:
  PlannedState(int qubits, const PassLimits& limits)
      : qubits_(qubits),
        limits_(limits),
        map_(std::max(qubits, limits.tile_bits)),
        memory_(bit(map_.size()), std::nan("")) {}

  void apply(const Circuit& circuit) {
    const Wires wires = Wires::all(circuit.num_qubits());
    apply(CircuitGates(circuit, wires));
  }

  void apply(const schedule::Scheduler::Gates& gates) {
    schedule::Scheduler scheduler(gates, limits_, map_);
    while (scheduler.advance()) run(scheduler.pass(), scheduler.coefficients());
    map_ = scheduler.map();
  }

  Amplitudes through_the_map() const {
    Amplitudes state(bit(qubits_));
    for (kernels::Index i = 0; i < state.size(); ++i) {
      if (map_.address_of(i) < bit(map_.live_bits)) state[i] = memory_[map_.address_of(i)];
    }
    return state;
  }

  Amplitudes restored() {
    std::ranges::fill(std::span(memory_).subspan(bit(map_.live_bits)), 0);
    for (const kernels::Pass& pass : schedule::plan_restore(map_, limits_)) run(pass, {});
    return {memory_.begin(), memory_.begin() + static_cast<std::ptrdiff_t>(bit(qubits_))};
  }

 private:
  void run(const kernels::Pass& pass, const kernels::Coefficients& coefficients) {
    ASSERT_EQ(pass.tile.size(), limits_.tile_bits);
    ASSERT_EQ(pass.tile[0], 1);
    run_pass_reference({.address_bits = map_.size()}, pass, coefficients, memory_);
  }

  int qubits_;
  PassLimits limits_;
  schedule::QubitMap map_;
  Amplitudes memory_;
};

class Rewrites : public testing::TestWithParam<PassLimits> {
 protected:
  static void check(std::initializer_list<Circuit> circuits) {
    const int qubits = circuits.begin()->num_qubits();
    PlannedState state(qubits, GetParam());
    Amplitudes expected = reference_state(Circuit(qubits));
    for (const Circuit& circuit : circuits) {
      state.apply(circuit);
      apply_reference(circuit, expected);
      ASSERT_LT(distance(state.through_the_map(), expected), 1e-12);
    }
    ASSERT_LT(distance(state.restored(), expected), 1e-12);
  }

  static void check_mix(const Mix& mix, int gates) {
    for (std::uint32_t seed = 1; seed <= 24; ++seed) {
      SCOPED_TRACE(seed);
      const int qubits = 4 + static_cast<int>(seed % 7);
      check({random_circuit(qubits, gates, seed, mix), random_circuit(qubits, 20, ~seed, mix)});
    }
  }
};

TEST_P(Rewrites, KeepAnyGates) { check_mix({.max_width = 5}, 120); }

TEST_P(Rewrites, KeepCliffordAndT) {
  check_mix({.gates = {"h", "s", "t", "cx", "cx", "x", "y", "swap", "cz"}, .control_chance = 0},
            200);
}

TEST_P(Rewrites, KeepReversibleLogicWithFewSuperpositions) {
  check_mix({.gates = {"x", "x", "cx", "cx", "ccx", "ccx", "cswap", "iswap", "p", "ry"}}, 30);
}

TEST_P(Rewrites, KeepCommutingPhases) {
  check_mix({.gates = {"rzz", "rzz", "cp", "diagonal", "cx", "gphase", "rx", "pauli_rot"}}, 200);
}

TEST_P(Rewrites, KeepLongRunsOnOnePair) {
  check_mix({.gates = {"cx", "cx", "cz", "rz", "rz", "swap", "sx", "crx"},
             .control_chance = 0,
             .qubits = {1, 3}},
            60);
}

TEST_P(Rewrites, KeepTheGatesOfAChip) {
  check_mix({.gates = {"cz", "ecr", "cz", "ecr", "h", "h", "sx", "s", "x", "rz", "cy", "ch"},
             .control_chance = 0},
            200);
}

// Among them are gates that take |00> to a product state or to a Bell state, whose Schmidt forms
// are not unique.
TEST_P(Rewrites, KeepDensePairs) {
  check_mix({.gates = {"unitary", "unitary", "unitary", "cx", "rzz", "h"}, .max_width = 2}, 100);
  for (const double turn : {0.0, 1e-15, 1e-8, std::numbers::pi / 2 - 1e-8, std::numbers::pi / 2}) {
    Rng rng(1);
    Circuit circuit = entangler(8);
    for (int i = 0; i < 40; ++i) {
      const int a = 3 * i % 8;
      const int b = (a + 1 + i % 2) % 8;
      circuit.append("rxx", {a, b}, {turn});
      for (const int qubit : {a, b}) {
        circuit.append({.gate = "unitary", .qubits = {qubit}, .matrix = random_unitary(1, rng)});
      }
    }
    check({circuit});
  }
}

TEST_P(Rewrites, KeepMatricesThatAreNotUnitary) {
  const double root = std::sqrt(0.5);
  const std::vector<std::vector<Complex>> matrices{
      {1, 0, 0, 0.9},
      {root, 0, 0, 1},
      {0, 0.7, Complex(0, 0.9), 0},
      {1.1, 0, 0, 0.5},
      {root, root, 0, 0.3},
      {0, 1, 0, 0},
      {root, 0, -root, 0},
      {1, 0, 0, 0},
      {root, root, 0, 0},
      {0.9, 0, 0, 0, 0, 0.8, 0, 0, 0, 0, 0.9, 0, 0, 0, 0, -0.8},
      {0.5, 0, 0, 0.5, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0.5}};
  const Mix mix{.gates = {"h", "h", "ry", "cx", "cz", "ecr", "x", "t"}, .control_chance = 0};
  for (std::uint32_t seed = 1; seed <= 100; ++seed) {
    const int qubits = 3 + static_cast<int>(seed % 7);
    const Circuit circuit = random_circuit(qubits, 80, seed, mix);
    Rng rng(seed);
    std::vector<Action> actions;
    Amplitudes expected = reference_state(Circuit(qubits));
    for (const Op& op : circuit.ops()) {
      describe(std::get<GateOp>(op), actions.emplace_back());
      apply_reference(actions.back(), expected);
      if (below(8, rng) != 0) continue;
      Action other{.targets = actions.back().targets,
                   .controls = {},
                   .numbers = matrices[below(static_cast<int>(matrices.size()), rng)],
                   .pauli = {},
                   .unitary = false};
      other.targets.resize(other.numbers.size() == 4 ? 1 : 2, (other.targets[0] + 1) % qubits);
      apply_reference(actions.emplace_back(other), expected);
    }
    PlannedState state(qubits, GetParam());
    state.apply([&, next = actions.begin()](Action& action) mutable {
      if (next == actions.end()) return false;
      action = *next++;
      return true;
    });
    ASSERT_LT(distance(state.through_the_map(), expected), 1e-13) << seed;
  }
}

TEST_P(Rewrites, KeepTheFamilies) {
  for (const std::string_view family : family_names()) {
    SCOPED_TRACE(family);
    check({make_family(family, 10, 3)});
  }
}

TEST_P(Rewrites, KeepCircuitsLongerThanTheWindow) {
  check({random_circuit(8, 3000, 1)});
  check({entangler(12), random_circuit(12, 4000, 2, {.gates = {"cx", "t"}, .control_chance = 0})});
}

TEST_P(Rewrites, KeepRotationsThatAreTinyButReal) {
  Circuit circuit(2);
  circuit.append("rx", {0}, {1e-13}).append("cx", {0, 1});
  PlannedState state(2, GetParam());
  state.apply(circuit);
  EXPECT_NEAR(state.through_the_map()[3].imag(), -0.5e-13, 1e-26);
}

// Like a GPU, like a CPU, and one for which planning is dear.
INSTANTIATE_TEST_SUITE_P(Limits, Rewrites,
                         testing::Values(PassLimits{6, 2, true, 4, true, 4, 1, 3, 0},
                                         PassLimits{7, 2, false, 2, false, 2, 2, 1, 4},
                                         PassLimits{6, 3, true, 3, true, 2, 2, 4, 30}));

}  // namespace
}  // namespace qstride::test
