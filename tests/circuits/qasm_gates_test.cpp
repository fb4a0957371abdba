// OpenQASM programs that are unitary.
#include <numbers>

#include "circuits/formats/json.h"
#include "circuits/load.h"
#include "circuits/outline.h"
#include "tests/support/random_circuits.h"
#include "tests/support/reference.h"
#include "tests/support/refusal.h"

namespace qstride::test {
namespace {

using testing::ElementsAre;

constexpr int kQubits = 7;

Circuit program(const std::string& body) { return parse("qubit[7] q;\n" + body, "f.qasm"); }

Amplitudes effect(const Circuit& circuit) {
  EXPECT_TRUE(Outline(circuit).is_static());
  Amplitudes state = reference_state(entangler(kQubits));
  apply_reference(circuit, state);
  return state;
}

void expect_same(const std::string& a, const std::string& b) {
  EXPECT_LT(distance(effect(program(a)), effect(program(b))), 1e-12) << a << " and " << b;
}

std::string call_of(const GateSpec& spec, const std::string& first_operands = "") {
  std::string text = spec.gate + "(";
  for (const double angle : spec.params) text += to_string(Value(angle)) + ",";
  text += ") " + first_operands;
  for (const int qubit : spec.qubits) text += "q[" + std::to_string(qubit) + "],";
  return text + ";";
}

// The call, once behind each of the modifiers.
std::string each(const std::string& call, std::initializer_list<const char*> modifiers) {
  std::string text;
  for (const char* modifier : modifiers) text.append(modifier).append(call);
  return text;
}

TEST(QasmGates, EveryRowStaysWholeAndTakesEveryModifier) {
  Rng rng(1);
  for (const Gate& gate : gate_table()) {
    if (gate.payload != Gate::Payload::kNone) continue;
    GateSpec spec = random_arguments(gate, rng.permutation(gate.num_qubits()), rng);
    const std::string call = call_of(spec);
    EXPECT_EQ(to_json(program(call)), to_json(Circuit(kQubits).append(spec)));
    expect_same(each(call, {"", "inv @ "}), "");
    expect_same(each(call, {"pow(-2) @ ", "", ""}), "");
    expect_same(each(call, {"pow(0.25) @ ", "pow(0.75) @ "}), call);

    const std::string controlled = "negctrl @ ctrl @ " + call_of(spec, "q[6], q[5],");
    spec.controls = {6, 5};
    spec.control_values = {0, 1};
    EXPECT_EQ(to_json(program(controlled)), to_json(Circuit(kQubits).append(spec)));
    expect_same(each(controlled, {"", "inv @ "}), "");
  }
}

TEST(QasmGates, EveryRowHasAnInverseAtAnglesThatAreBoundLater) {
  for (const Gate& gate : gate_table()) {
    if (gate.payload != Gate::Payload::kNone || gate.params.empty()) continue;
    std::string call = std::string(gate.name) + "(";
    for (std::size_t i = 1; i <= gate.params.size(); ++i) call += "t / " + std::to_string(i) + ",";
    call += ")";
    for (int i = 0; i < gate.num_qubits(); ++i) call += "q[" + std::to_string(i) + "],";
    const Circuit circuit = program("input angle t;" + each(call + ";", {"", "inv @ "}));
    EXPECT_LT(distance(effect(circuit.bound({{"t", -7.1}})), effect(program(""))), 1e-12) << call;
  }
}

TEST(QasmGates, PowersTakeThePrincipalBranchInTheOrderWritten) {
  expect_same("pow(1/2) @ z q[0];", "s q[0];");
  expect_same("pow(0.5) @ x q[0];", "sx q[0];");
  expect_same("pow(0.5) @ p(-pi) q[0];", "s q[0];");
  expect_same("inv @ pow(0.5) @ z q[0];", "sdg q[0];");
  expect_same("pow(0.5) @ inv @ z q[0];", "s q[0];");
  expect_same("pow(0.5) @ pow(2) @ z q[0];", "");
  expect_same("pow(0) @ h q[0];", "");
  expect_same("ctrl @ pow(0.5) @ gphase(1) q[3];", "p(0.5) q[3];");
  expect_same("gate g(t) a, b { cx a, b; rz(t) b; cx a, b; } pow(0.3) @ g(2) q[4], q[1];",
              "rzz(0.6) q[4], q[1];");
  expect_same("gate g a, b { ctrl @ ry(1) a, b; } ctrl @ pow(-0.5) @ g q[2], q[4], q[1];",
              "ctrl(2) @ ry(-0.5) q[2], q[4], q[1];");
}

TEST(QasmGates, ADefinitionKeepsItsPhaseAndWinsFromWhereItStands) {
  expect_same("gate g a { gphase(0.5); } ctrl @ g q[0], q[1];", "p(0.5) q[0];");
  expect_same("U(1, 2, 3) q[0];", "p(3) q[0]; ry(1) q[0]; p(2) q[0];");
  expect_same("gate old a { x a; } gate x a { x a; z a; } x q[0]; old q[1];",
              "x q[0]; z q[0]; x q[1];");
  expect_same("gate g a, b { h a; barrier a; t b; cx a, b; } inv @ g q[0], q[1];",
              "cx q[0], q[1]; tdg q[1]; h q[0];");
  expect_same("opaque ecr a, b; opaque delay(t) a; ecr q[0], q[1]; delay(8) q; u0(1) q;",
              "ecr q[0], q[1];");
}

TEST(QasmGates, OperandsBroadcastSliceAndJoin) {
  expect_same("cx q[0:1], q[3:-1:2];", "cx q[0], q[3]; cx q[1], q[2];");
  expect_same("crx(1) q[-1], q[{4, 0}];", "crx(1) q[6], q[4]; crx(1) q[6], q[0];");
  expect_same("let r = q[5:] ++ q[:2:2]; ry(1) r[1:][1];", "ry(1) q[0];");
  EXPECT_EQ(to_json(parse("h $3; cx $3, $101;", "f")),
            to_json(Circuit(102).append("h", {3}).append("cx", {3, 101})));
}

TEST(QasmGates, WhatTheReaderCanComputeLeavesAStaticCircuit) {
  expect_same("int i = 0; while (true) { if (i == 2) break; h q[i]; i += 1; }", "h q[0:1];");
  expect_same("uint[4] a = 10; for uint i in [0:3] if (a[i]) x q[i];", "x q[{1, 3}];");
  expect_same("for bit b in \"01\" { if (b) h q[0]; else t q[0]; }", "h q[0]; t q[0];");
  expect_same("for float t in {0.5, 1} rx(t) q[0]; end; h q;", "rx(1.5) q[0];");
  expect_same("for int i in [3:1] h q; switch (7 / 2) { case 3 { x q[7 % 4]; } }", "x q[3];");
  expect_same("def f(int n) -> int { if (n < 2) return 1; return n * f(n - 1); } rx(f(4)) q[0];",
              "rx(24) q[0];");
  expect_same("array[float, 2, 2] a = {{1, 2}, {3, 4}}; a[1, 0] *= 2; rx(a[1][0]) q[0];",
              "rx(6) q[0];");
}

TEST(QasmGates, AnglesFollowTheVersion) {
  const auto angle = [](const std::string& text) {
    return std::get<GateOp>(parse(text + " q;", "f").ops()[0]).spec().params[0];
  };
  EXPECT_EQ(angle("OPENQASM 2.0; qreg q[1]; rx(-2^3*2 + 1/2 + ln(1))"), -15.5);
  EXPECT_EQ(angle("qreg q[1]; rx(2^3)"), 8);
  EXPECT_EQ(angle("OPENQASM 3; qreg q[1]; rx(2^3)"), 1);
  EXPECT_EQ(angle("qubit q; const int n = 3; rx(-1/4 + n/2 + int(3/2*2))"), 3.25);
  EXPECT_EQ(angle("qubit q; rx(1_0.5e-1 + .5 + 2**-1)"), 1.05 + 0.5 + 0.5);
  EXPECT_EQ(angle("qubit q; const angle[2] a = -1.4; rx(a)"), 1.5 * std::numbers::pi);
}

TEST(QasmGates, TheWordsOfVersion3AreNamesInVersion2) {
  const Circuit circuit = parse(R"(OPENQASM 2.0; qreg input[1]; qreg bit[1]; creg int[1];
      gate box(angle) ctrl, in { crx(angle) ctrl, in; }
      box(0.5) input[0], bit[0]; measure bit -> int; if (int == 1) x input;)",
                                "f");
  EXPECT_EQ(std::get<GateOp>(circuit.ops()[0]).spec(), (GateSpec{"crx", {0, 1}, {0.5}}));
  EXPECT_THAT(circuit.registers(), ElementsAre(Register{"int", 0, 1}));
}

}  // namespace
}  // namespace qstride::test
