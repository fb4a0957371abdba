#include "circuits/circuit.h"

#include <cmath>

#include "tests/support/random_circuits.h"
#include "tests/support/reference.h"
#include "tests/support/refusal.h"

namespace qstride::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

const GateOp& last_gate(const Circuit& circuit) { return std::get<GateOp>(circuit.ops().back()); }

TEST(Circuit, KeepsEveryGateWithAnyNumberOfControls) {
  Rng rng(1);
  Action action;
  for (const Gate& gate : gate_table()) {
    Circuit circuit(kMaxCircuitQubits);
    GateSpec spec = random_arguments(gate, rng.permutation(width_of(gate, 3)), rng);
    std::vector<Control> controls(gate.num_controls);
    for (int i = 0; i < gate.num_controls; ++i) controls[i].qubit = spec.qubits[i];
    for (int count = 0; count < 12; ++count) {
      SCOPED_TRACE(testing::Message() << gate.name << " with " << count << " controls");
      EXPECT_EQ(last_gate(circuit.append(spec)).spec(), spec);
      describe(last_gate(circuit), action);
      EXPECT_EQ(action.controls, controls);
      EXPECT_EQ(action.targets,
                std::vector(spec.qubits.begin() + gate.num_controls, spec.qubits.end()));
      EXPECT_EQ(action.pauli, spec.pauli);
      const std::size_t size = std::size_t{1} << action.targets.size();
      EXPECT_EQ(action.numbers.size(), action.kind == Action::Kind::kMatrix     ? size * size
                                       : action.kind == Action::Kind::kDiagonal ? size
                                                                                : 0);
      controls.push_back({kMaxCircuitQubits - 1 - count, count % 3 != 0});
      spec.controls.push_back(controls.back().qubit);
      spec.control_values.push_back(controls.back().value ? 1 : 0);
    }
  }
}

TEST(Circuit, DescribesDiagonalGatesAsSuchAndPermutationsExactly) {
  Rng rng(1);
  Action action;
  for (const Gate& gate : gate_table()) {
    Circuit circuit(5);
    describe(
        last_gate(circuit.append(random_arguments(gate, rng.permutation(width_of(gate, 2)), rng))),
        action);
    if (action.kind != Action::Kind::kMatrix) continue;
    const std::size_t size = std::size_t{1} << action.targets.size();
    bool off_diagonal = false;
    for (std::size_t i = 0; i < size * size; ++i) {
      const Complex entry = action.numbers[i];
      off_diagonal |= i / size != i % size && entry != 0.0;
      EXPECT_TRUE(entry == 0.0 || std::abs(entry) > 1e-9) << gate.name;
      EXPECT_TRUE(entry == 1.0 || std::abs(entry - 1.0) > 1e-9) << gate.name;
    }
    EXPECT_TRUE(off_diagonal) << gate.name;
  }
}

TEST(Circuit, RefusesABadGateByNameAndStaysAsItWas) {
  const std::vector<int> eleven = Rng(1).permutation(11);
  const std::vector<std::pair<GateSpec, std::string>> cases{
      {{"hh", {0}}, R"(ops[1]: unknown gate "hh"; did you mean "h"?)"},
      {{"h", {12}}, "ops[1] (h): qubit 12 is out of range: there are 12 qubits"},
      {{"h", {-1}}, "qubit -1 is out of range"},
      {{"h", {0}, {}, {65'536}}, "qubit 65536 is out of range"},
      {{"h", {0, 1}}, "takes 1 qubit, but got 2"},
      {{"CNOT", {0}}, "(cx): takes 2 qubits, but got 1"},
      {{"cx", {3, 3}}, "qubit 3 appears twice"},
      {{"x", {3}, {}, {1, 3}}, "qubit 3 appears twice"},
      {{"u", {0}, {1}}, "takes 3 parameters (theta, phi, lam), but got 1"},
      {{"x", {0}, {1}}, "takes 0 parameters, but got 1"},
      {{"rx", {0}, {std::nan("")}}, "(rx): theta is nan"},
      {{"r", {0}, {1, HUGE_VAL}}, "(r): phi is inf"},
      {{"x", {0}, {}, {1, 2}, {0}}, "has 2 controls but 1 control value"},
      {{"x", {0}, {}, {1}, {2}}, "a control value is 2"},
      {{.gate = "x", .qubits = {0}, .pauli = "X"}, R"(takes no "pauli")"},
      {{.gate = "pauli_rot", .params = {1}}, "at least 1 qubit"},
      {{.gate = "pauli_rot", .qubits = {0, 1}, .params = {1}, .pauli = "X"}, "2 letters"},
      {{.gate = "pauli_rot", .qubits = {0}, .params = {1}, .pauli = "Q"}, "only I, X, Y and Z"},
      {{.gate = "unitary", .qubits = {0, 1}, .matrix = {0, 1, 1, 0}}, "16 numbers, but holds 4"},
      {{.gate = "unitary", .qubits = {0}, .matrix = {1, 1, 0, 1}}, "(unitary): the matrix is not"},
      {{.gate = "diagonal", .qubits = {0}, .entries = {1, 2}}, "(diagonal): the diagonal is not"},
      {{"unitary", eleven}, "the limit is 10"},
      {{"diagonal", eleven}, "the limit is 10"},
  };
  Circuit circuit(12);
  circuit.append("h", {0});
  for (const auto& row : cases) {
    EXPECT_THAT(refusal([&] { circuit.append(row.first); }), HasSubstr(row.second));
  }
  EXPECT_EQ(circuit.ops().size(), 1);
  EXPECT_EQ(circuit.num_gates(), 1);
}

TEST(Circuit, RefusesSizesBeyondTheLimits) {
  EXPECT_EQ(refusal([] { return Circuit(0); }), "num_qubits is 0, but must be from 1 to 65536");
  EXPECT_THAT(refusal([] { return Circuit(kMaxCircuitQubits + 1); }), HasSubstr("65537"));
  EXPECT_THAT(refusal([] { return Circuit(1, -1); }), HasSubstr("num_clbits is -1"));
}

TEST(Circuit, MapsEachClassicalBitToTheQubitLastMeasuredIntoIt) {
  EXPECT_THAT(Circuit(3, 2).append("h", {0}).measured_qubits(), IsEmpty());
  Circuit circuit(3);
  circuit.measure({0, 1}, {3, 0}).barrier().append("x", {2}).measure({2}, {0}).measure({0}, {1});
  EXPECT_THAT(circuit.measured_qubits(), ElementsAre(2, 0, -1, 0));
  EXPECT_EQ(circuit.num_clbits(), 4);
  EXPECT_EQ(circuit.num_gates(), 1);
  EXPECT_THAT(Circuit(2, 3).measure({1}, {0}).measured_qubits(), ElementsAre(1, -1, -1));
}

TEST(Circuit, RefusesBadMeasurements) {
  Circuit c(3, 2);
  EXPECT_THAT(refusal([&] { c.measure({0}, {2}); }), HasSubstr("classical bit 2 is out of range"));
  EXPECT_THAT(refusal([&] { c.measure({3}, {0}); }), HasSubstr("(measure): qubit 3"));
  EXPECT_THAT(refusal([&] { c.measure({0, 1}, {1, 1}); }), HasSubstr("appears twice"));
  EXPECT_THAT(refusal([&] { c.measure({0}, {}); }), HasSubstr("1 qubit but 0 classical bits"));
  EXPECT_THAT(refusal([&] { c.measure({}, {}); }), HasSubstr("at least 1 qubit"));
  EXPECT_THAT(refusal([&] { c.barrier({5}); }), HasSubstr("(barrier): qubit 5"));
  EXPECT_THAT(c.measured_qubits(), IsEmpty());
}

TEST(Circuit, TheInverseOfARandomCircuitUndoesIt) {
  const Circuit circuit = random_circuit(6, 500, 1);
  const Amplitudes start = reference_state(entangler(6));
  Amplitudes state = start;
  apply_reference(circuit, state);
  EXPECT_GT(distance(state, start), 1);
  apply_reference(inverse(circuit), state);
  EXPECT_LT(distance(state, start), 1e-13);
}

}  // namespace
}  // namespace qstride::test
