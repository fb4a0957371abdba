#include <cmath>

#include "circuits/classical/classical.h"
#include "circuits/classical/expression_text.h"
#include "circuits/formats/json.h"
#include "circuits/outline.h"
#include "tests/support/dynamic_reference.h"
#include "tests/support/random_circuits.h"
#include "tests/support/reference.h"
#include "tests/support/refusal.h"

namespace qstride::test {
namespace {

using testing::ElementsAre;

Circuit from_ops(const std::string& ops, const std::string& after = "") {
  return from_json(R"({"num_qubits": 3, "ops": [)" + ops + "]" + after + "}", "f");
}

void expect_distribution(const Circuit& circuit, const Distribution& expected) {
  const Distribution found = reference_distribution(circuit);
  EXPECT_LT(total_variation(found, expected), 1e-11) << testing::PrintToString(found);
}

TEST(Dynamic, TeleportsWithCorrections) {
  Circuit c(3);
  c.append("ry", {0}, {1}).append("h", {1}).append("cx", {1, 2}).append("cx", {0, 1});
  c.append("h", {0}).measure({0, 1}, {0, 1});
  c.begin_if(Expression::bits({1})).append("x", {2}).end_block();
  c.begin_if(Expression::bits({0})).append("z", {2}).end_block();
  c.append("ry", {2}, {-1}).measure({2}, {2});
  expect_distribution(c, {{"000", 0.25}, {"001", 0.25}, {"010", 0.25}, {"011", 0.25}});
}

TEST(Dynamic, LoopsCountInVariablesDeclaredAfterTheOps) {
  const Circuit c = from_ops(R"j({"gate": "while", "condition": "n < 3"},
      {"gate": "reset", "qubits": [0]}, {"gate": "h", "qubits": [0]},
      {"gate": "measure", "qubits": [0], "variable": "b", "clbits": [0]},
      {"gate": "break", "if": "b & 1"},
      {"gate": "assign", "variable": "n", "value": "n + 1"}, {"gate": "end"},
      {"gate": "if", "condition": "n == 3"}, {"gate": "assign", "clbits": [2], "value": 1},
      {"gate": "else"}, {"gate": "assign", "clbits": [0, 1], "value": "n"}, {"gate": "end"})j",
                             R"(, "variables": {"n": "int[8]", "b": "bool"})");
  expect_distribution(c, {{"000", 0.5}, {"001", 0.25}, {"010", 0.125}, {"100", 0.125}});
}

TEST(Dynamic, ConditionsHaveAnyWidth) {
  std::string clbits = "0";
  for (int i = 1; i < 70; ++i) clbits += ", " + std::to_string(i);
  const auto flips = [&](const std::string& equals) {
    const Circuit c = from_ops(R"({"gate": "assign", "clbits": [0, 69], "value": 3},
        {"gate": "assign", "clbits": [70], "value": 1, "if": {"clbits": [)" +
                               clbits + R"(], "equals": )" + equals + "}}");
    return reference_distribution(c).begin()->first[0] == '1';
  };
  EXPECT_TRUE(flips("590295810358705651713"));
  EXPECT_TRUE(flips("\"1" + std::string(68, '0') + "1\""));
  EXPECT_FALSE(flips("590295810358705651712"));
  EXPECT_FALSE(flips("1"));
}

TEST(Dynamic, RandomCircuitsSurviveARoundTrip) {
  for (std::uint32_t seed = 0; seed < 30; ++seed) {
    Circuit circuit = random_dynamic_circuit(4, 3, 25, seed, 5);
    circuit.add_register({"a \"b\"", 1, 2}).add_parameter("t", 0.5);
    circuit.append_symbolic({"r", {0}}, {Value(1), parse_expression("t ** 2")});
    circuit.channel({"kraus", {1}, {}, {{0.6, 0, 0, 0.6}, {0, {0, -0.8}, 0.8, 0}}});
    const Circuit read = from_json(to_json(circuit), "f");
    ASSERT_EQ(to_json(read), to_json(circuit));
    EXPECT_EQ(read.registers(), circuit.registers());
    const Distribution distribution = reference_distribution(circuit);
    EXPECT_EQ(reference_distribution(read), distribution);
    EXPECT_NEAR(total_variation(distribution, {}), 0.5, 1e-10);
  }
}

TEST(Dynamic, TheOutlineTellsFinalMeasurements) {
  Circuit c(6);
  c.measure({0, 1, 2, 3}, {0, 1, 2, 3}).barrier().measure({0}, {4});
  EXPECT_TRUE(Outline(c).is_static());
  c.append({"x", {4}, {}, {1}});
  c.begin_if(Expression::bits({2})).measure({4}, {3}).end_block();
  const Outline outline(c);
  EXPECT_EQ(outline.first_dynamic_op(), 0);
  EXPECT_TRUE(outline.is_final(0, 0) && outline.is_final(2, 0));
  EXPECT_FALSE(outline.is_final(0, 1)) << "its qubit is a control";
  EXPECT_FALSE(outline.is_final(0, 2)) << "its bit is read";
  EXPECT_FALSE(outline.is_final(0, 3)) << "its bit may be overwritten";
  EXPECT_FALSE(outline.is_final(5, 0)) << "it stands in a block";
  EXPECT_THAT(outline.measured_qubits(), ElementsAre(0, -1, -1, -1, 0));
  c.measure({5}, {0}).measure({5}, {3}).append("x", {5});
  const Outline overwritten(c);
  EXPECT_TRUE(overwritten.is_final(0, 0) && overwritten.is_final(0, 3));
  EXPECT_THAT(overwritten.measured_qubits(), ElementsAre(-1, -1, -1, -1, 0));
}

TEST(Dynamic, LateBindingEqualsEarlyBindingForEveryGate) {
  Rng rng(1);
  for (const Gate& gate : gate_table()) {
    if (gate.params.empty()) continue;
    const GateSpec spec = random_arguments(gate, rng.permutation(width_of(gate, 3)), rng);
    std::vector<Expression> angles;
    Parameters values;
    for (std::size_t i = 0; i < spec.params.size(); ++i) {
      angles.push_back(Expression::parameter(std::string(gate.params[i])));
      values.emplace(gate.params[i], spec.params[i]);
    }
    Circuit late = entangler(3);
    late.append_symbolic(spec, angles);
    EXPECT_TRUE(Outline(late).is_static());
    const Amplitudes early = reference_state(entangler(3).append(spec));
    EXPECT_EQ(reference_state(late.bound(values)), early) << gate.name;
    Action action;
    describe(std::get<SymbolicGateOp>(late.ops().back()), Classical(late), values, action);
    Amplitudes state = reference_state(entangler(3));
    apply_reference(action, state);
    EXPECT_EQ(state, early) << gate.name;
  }
}

TEST(Dynamic, BindingNamesTheParameterAtFault) {
  const Circuit c = from_ops(R"({"gate": "r", "qubits": [0], "params": ["theta", "1/phi"]})",
                             R"(, "parameters": {"phi": 4})");
  const auto fault = [&](const Parameters& given) { return refusal([&] { c.bound(given); }); };
  EXPECT_THAT(std::get<GateOp>(c.bound({{"theta", 3}}).ops()[0]).spec().params,
              ElementsAre(3, 0.25));
  EXPECT_THAT(fault({}), HasSubstr(R"("theta" has no value)"));
  EXPECT_THAT(fault({{"thetta", 1}}), HasSubstr(R"("thetta"; did you mean "theta"?)"));
  EXPECT_THAT(fault({{"theta", NAN}}), HasSubstr(R"("theta" is nan)"));
  EXPECT_THAT(fault({{"theta", 1}, {"phi", 0}}), StartsWith("ops[0] (r): with these parameter"));
}

TEST(Dynamic, JsonPointsAtTheFault) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"({"gate": "end"})", R"(ops[1] (end): has no open "if")"},
      {R"({"gate": "else"})", R"(has no open "if")"},
      {R"({"gate": "break"})", "outside any loop"},
      {R"({"gate": "while", "condition": "1"})", "still open"},
      {R"({"gate": "while"})", R"("condition" is missing)"},
      {R"({"gate": "x", "qubits": [3], "if": "1"})", "ops[1] (x): qubit 3"},
      {R"({"gate": "x", "if": {"clbits": [0]}})", R"("equals" is missing)"},
      {R"({"gate": "x", "if": {"clbits": [0], "equals": -1}})", "found -1"},
      {R"({"gate": "x", "if": {"clbits": [0], "equals": 2}})", "needs 2 bits"},
      {R"({"gate": "x", "if": {"clbits": [2], "equals": 1}})", "classical bit 2 is out of range"},
      {R"({"gate": "rx", "qubits": [0], "params": ["2*"]})", R"(ops[1] (rx): in the expression)"},
      {R"({"gate": "assign", "variable": "n", "value": 1})", R"(unknown variable "n")"},
      {R"({"gate": "assign", "clbits": [0], "value": 0.5})", "bits take an integer"},
      {R"({"gate": "bit_flip", "qubits": [0], "params": [1.5]})", "1.5, but must be from 0 to 1"},
      {R"({"gate": "bit_flip", "qubits": [0], "params": ["p"]})", "must be constants"},
      {R"({"gate": "thermal_relaxation", "qubits": [0], "params": [1, 3, 1]})", "exceed 2 t1"},
      {R"({"gate": "kraus", "qubits": [0], "matrices": [[[1, 0], [0, 0.9]]]})", "not complete"},
      {R"({"gate": "kraus", "qubits": [0], "matrices": [[[1]]]})", "must hold 4 numbers"},
  };
  for (const auto& row : cases) {
    const std::string text = R"({"num_qubits": 3, "num_clbits": 2, "ops": [
        {"gate": "x", "qubits": [0], "if": {"clbits": [0], "equals": 1}},)" +
                             row.first + "]}";
    EXPECT_THAT(refusal([&] { from_json(text, "f"); }), HasSubstr(row.second));
  }
}

}  // namespace
}  // namespace qstride::test
