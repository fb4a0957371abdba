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
      if (op == Operator::kInRange && first != std::string("bits(2, 0)")) continue;
      Circuit circuit(2);
      circuit.add_register({"low", 0, 3}).append("x", {0}).measure({0}, {0}).measure({0}, {2});
      const Expression value = Expression::apply(op, a,
                                                 Value(op == Operator::kInRange ? 4
                                                       : info.operands == 2     ? 3
                                                                                : 0));
      circuit.append("ry", {1}, {0.4}).append_symbolic({.gate = "ry", .qubits = {1}}, {value});
      circuit.measure({1}, {3});
      EXPECT_LT(total_variation(reference_distribution(round_trip(circuit)),
                                reference_distribution(circuit)),
                1e-12)
          << to_qasm(circuit);
    }
  }
}

std::string random_formula(Rng& rng, int depth) {
  const auto pick = [&](std::initializer_list<const char*> texts) {
    return std::string(texts.begin()[below(static_cast<int>(texts.size()), rng)]);
  };
  if (depth == 0) {
    return pick({"bits(0)", "bits(0, 1)", "bits(2, 0, 1)", "u", "s", "b", "3", "1", "-2", "0.5"});
  }
  const int form = below(8, rng);
  const std::string a = '(' + random_formula(rng, depth - 1) + ')';
  if (form == 0) return pick({"-", "~", "!", "abs", "floor", "popcount"}) + a;
  const std::string b = '(' + random_formula(rng, depth - 1) + ')';
  if (form == 1) return pick({"xor(", "div("}) + a + ',' + b + ')';
  return a + pick({"+", "-", "*", "/", "%", "<<", ">>", "<", "==", "&", "|", "&&", "**"}) + b;
}

TEST(QasmWriter, RandomExpressionsKeepTheirValuesInAssignmentsAndAngles) {
  Rng rng(1);
  int compared = 0;
  for (int i = 0; i < 1000; ++i) {
    const std::string formula = random_formula(rng, 1 + i % 3);
    std::string text = R"json({"num_qubits": 2,
        "variables": {"u": "uint[3]", "s": "int[4]", "b": "bool", "o": "float"}, "ops": [
        {"gate": "assign", "clbits": [0, 1, 2], "value": 3},
        {"gate": "assign", "variable": "u", "value": "6 * bits(0)"},
        {"gate": "assign", "variable": "s", "value": "-3 * bits(0)"},
        {"gate": "assign", "variable": "b", "value": "bits(0)"},
        {"gate": "assign", "variable": "o", "value": ")json";
    text.append(formula).append(R"("}, {"gate": "ry", "qubits": [0], "params": ["o + 1"]},
        {"gate": "ry", "qubits": [1], "params": ["1.0 + ()");
    text.append(formula).append(
        R"json()"]}, {"gate": "measure", "qubits": [0, 1], "clbits": [0, 1]}]})json");
    Distribution expected;
    if (refusal([&] { expected = reference_distribution(parse(text, "f")); }) != "(accepted)") {
      continue;
    }
    ++compared;
    EXPECT_LT(total_variation(reference_distribution(round_trip(parse(text, "f"))), expected), 1e-9)
        << formula;
  }
  EXPECT_GT(compared, 500);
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
