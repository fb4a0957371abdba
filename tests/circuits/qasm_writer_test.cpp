#include "circuits/formats/qasm_writer.h"

#include <variant>

#include "circuits/classical/expression_text.h"
#include "circuits/load.h"
#include "tests/support/dynamic_reference.h"
#include "tests/support/random_circuits.h"
#include "tests/support/reference.h"
#include "tests/support/refusal.h"

namespace qstride::test {
namespace {

Circuit round_trip(const Circuit& circuit) { return parse(to_qasm(circuit), "written"); }

TEST(QasmWriter, EveryGateKeepsTheStateWithItsPhase) {
  for (const Gate& gate : gate_table()) {
    Circuit circuit = entangler(7);
    append_gates(circuit, random_circuit(7, 12, 1, {.gates = {gate.name}, .control_chance = 0.5}));
    EXPECT_LT(distance(reference_state(round_trip(circuit)), reference_state(circuit)), 1e-12)
        << gate.name;
  }
}

TEST(QasmWriter, EveryAngleMayBeAParameter) {
  Rng rng(1);
  for (const Gate& gate : gate_table()) {
    std::vector<int> qubits{3, 0, 2, 4, 1};
    qubits.resize(width_of(gate, 3));
    const GateSpec spec = random_arguments(gate, qubits, rng);
    std::vector<Expression> angles;
    for (const double angle : spec.params) {
      angles.push_back(parse_expression("-a / 3 + fixed + " + to_string(Value(angle))));
    }
    Circuit circuit = entangler(5);
    circuit.add_parameter("a").add_parameter("fixed", -0.25).append_symbolic(spec, angles);
    EXPECT_LT(distance(reference_state(round_trip(circuit).bound({{"a", 0.7}})),
                       reference_state(circuit.bound({{"a", 0.7}}))),
              1e-12)
        << gate.name;
  }
}

TEST(QasmWriter, DynamicCircuitsKeepTheirDistribution) {
  int written = 0;
  for (std::uint32_t seed = 0; seed < 300; ++seed) {
    const Circuit circuit = random_dynamic_circuit(3, 4, 16, seed, 5);
    if (std::ranges::any_of(circuit.ops(),
                            [](const Op& op) { return std::holds_alternative<ChannelOp>(op); })) {
      EXPECT_THAT(refusal([&] { to_qasm(circuit); }), HasSubstr("has no channels"));
      continue;
    }
    ++written;
    EXPECT_LT(total_variation(reference_distribution(round_trip(circuit)),
                              reference_distribution(circuit)),
              1e-9)
        << to_qasm(circuit);
  }
  EXPECT_GT(written, 30);
}

TEST(QasmWriter, EveryOperatorKeepsItsValue) {
  for (const OperatorInfo& info : operator_table()) {
    const auto op = static_cast<Operator>(&info - operator_table().data());
    for (const char* first : {"bits(0, 1, 2)", "bits(2, 0)", "bits(3, 1, 0) - 9", "bits(0) / 4"}) {
      const Expression a = parse_expression(first);
      if (a.is_real() && info.typing == OperatorInfo::Typing::kIntegers) continue;
      if (!a.is_real() && op >= Operator::kArcsin) continue;
      Circuit circuit(2);
      circuit.add_register({"low", 0, 3}).append("x", {0}).measure({0}, {0}).measure({0}, {2});
      const Expression value = Expression::apply(op, a, Value(info.operands == 2 ? 3 : 0));
      circuit.append("ry", {1}, {0.4}).append_symbolic({.gate = "ry", .qubits = {1}}, {value});
      circuit.measure({1}, {3});
      EXPECT_LT(total_variation(reference_distribution(round_trip(circuit)),
                                reference_distribution(circuit)),
                1e-12)
          << to_qasm(circuit);
    }
  }
}

TEST(QasmWriter, NamesBecomeDistinctIdentifiers) {
  Circuit circuit(1, 9);
  circuit.add_register({"q", 5, 1}).add_register({"a;x q", 1, 2}).add_register({"a x;q", 3, 1});
  circuit.add_register({"overlap", 2, 2}).add_register({"1π", 6, 1}).add_register({"π", 7, 1});
  const Circuit read = round_trip(circuit.measure({0}, {8}));
  std::vector<std::string> names;
  for (const Register& each : read.registers()) names.push_back(each.name);
  EXPECT_THAT(names, testing::ElementsAre("unnamed", "a_x_q", "a_x_q_", "unnamed_", "q_", "_1π",
                                          "π_", StartsWith("unnamed_")));
  EXPECT_EQ(read.measured_qubits(), circuit.measured_qubits());
}

}  // namespace
}  // namespace qstride::test
