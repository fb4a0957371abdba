// Values that are bound after planning give what the same values give when they are bound first.
#include <gmock/gmock.h>

#include <cmath>
#include <numbers>

#include "tests/conformance/fixture.h"
#include "tests/support/symbolic_circuits.h"

namespace qstride::test {
namespace {

ParameterRows rows_of(const Ansatz& ansatz, std::span<const double> table) {
  const std::size_t columns = ansatz.parameters().size();
  return {ansatz, table.data(), table.size() / columns, columns};
}

double late_binding_error(const Simulator& simulator, const Ansatz& ansatz,
                          std::span<const double> row) {
  const ParameterRows values = rows_of(ansatz, row);
  return distance(read_all(simulator.state(ansatz, values)), reference_state(values.bound(0)));
}

TEST_P(Conformance, LateBindingEqualsEarlyBindingForEveryGate) {
  constexpr int kQubits = 8;
  Rng rng(1);
  for (const Gate& gate : gate_table()) {
    if (gate.params.empty()) continue;
    for (const int controls : {0, 1, 2, 5}) {
      std::vector<int> qubits{5, 2, 7, 0, 3, 6, 1, 4};
      const std::vector<int> others(qubits.end() - controls, qubits.end());
      qubits.resize(width_of(gate, 3));
      GateSpec spec = random_arguments(gate, qubits, rng);
      spec.controls = others;
      for (int i = 0; i < controls; ++i) spec.control_values.push_back(1 - i % 2);
      std::vector<Expression> angles;
      for (const std::string_view name : gate.params) {
        angles.push_back(Expression::parameter(std::string(name)));
      }
      for (Circuit circuit : {Circuit(kQubits), entangler(kQubits)}) {
        const Ansatz ansatz(circuit.append_symbolic(spec, angles));
        // A plan that is first made for special values must hold for others.
        for (const std::vector<double>& row :
             {std::vector(angles.size(), 0.0), std::vector(angles.size(), std::numbers::pi),
              random_angles(angles.size(), controls), std::vector(angles.size(), -3e17)}) {
          EXPECT_LT(late_binding_error(simulator(), ansatz, row), tolerance())
              << gate.name << " with " << controls << " controls, at " << row[0];
        }
      }
    }
  }
}

TEST_P(Conformance, LateBindingEqualsEarlyBindingInRandomCircuits) {
  const Mix mixes[] = {{}, {{"rz", "rzz", "cp", "cx", "h", "rx", "x"}, 0.05}};
  for (const int qubits : {5, 9, kWide}) {
    for (const Mix& mix : mixes) {
      const Ansatz ansatz(symbolic_copy(random_circuit(qubits, 150, qubits, mix)));
      EXPECT_LT(
          late_binding_error(simulator(), ansatz, random_angles(ansatz.parameters().size(), 1)),
          tolerance())
          << qubits << " qubits";
    }
  }
}

TEST_P(Conformance, EachRowOfASweepHasItsOwnValues) {
  RunOptions run;
  run.observables = {Observable("Z0"), Observable("X1 Y2"), Observable("Y0 Z3 X4")};
  for (const auto& [qubits, count] : {std::pair{5, 601}, {12, 11}, {kWide, 3}}) {
    const Ansatz ansatz(symbolic_copy(random_circuit(qubits, 100, qubits)));
    const std::vector<double> table = random_angles(count * ansatz.parameters().size(), 2);
    const ParameterRows rows = rows_of(ansatz, table);
    const SweepResult sweep = simulator().sweep_expectations(ansatz, rows, run);
    for (int row = count - 1; row >= 0; row -= 1 + count / 12) {
      EXPECT_THAT(sweep.row(row).expectations,
                  testing::Pointwise(testing::DoubleNear(tolerance()),
                                     simulator().expectations(rows.bound(row), run).expectations))
          << "row " << row << " on " << qubits << " qubits";
    }
  }
}

TEST_P(Conformance, RowsOfARotationGiveCosinesAndShotsInOrder) {
  Circuit circuit(3);
  for (const int qubit : {0, 1, 2}) {
    circuit.append_symbolic({.gate = "rx", .qubits = {qubit}}, {Expression::parameter("x")});
  }
  const Ansatz ansatz(circuit);
  std::vector<double> xs = random_angles(5000, 3);
  for (std::size_t row = 0; row < xs.size(); row += 3) xs[row] = row % 2 * std::numbers::pi;
  RunOptions run;
  run.shots = 3;
  run.observables = {Observable("Z2")};
  const SweepResult sweep = simulator().sweep(ansatz, {ansatz, {{"x", Series(xs)}}}, run);
  for (std::size_t row = 0; row < xs.size(); ++row) {
    ASSERT_NEAR(sweep.all.expectations[row], std::cos(xs[row]), tolerance()) << row;
    if (row % 3 != 0) continue;
    ASSERT_THAT(sweep.samples[row].counts(),
                testing::ElementsAre(testing::Pair(row % 2 == 0 ? "000" : "111", 3)))
        << row;
  }
}

}  // namespace
}  // namespace qstride::test
