// OpenQASM as it is saved, mistyped, split into files, or made to exhaust the reader.
#include <fstream>

#include "circuits/formats/json.h"
#include "circuits/formats/qasm/reader.h"
#include "circuits/load.h"
#include "tests/support/files.h"
#include "tests/support/refusal.h"

namespace qstride::test {
namespace {

namespace fs = std::filesystem;
using Cases = std::vector<std::pair<std::string, std::string>>;

std::string qasm_fault(const std::string& second_line) {
  return refusal([&] { parse("qubit[2] q; bit[2] c;\n" + second_line, "f"); });
}

std::string repeat(const std::string& text, int times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

TEST(QasmFiles, AProgramReadsTheSameHoweverItWasSaved) {
  const std::string clean = to_json(Circuit(2).append("h", {0}).append("cx", {0, 1}));
  for (const char* text : {
           "\xEF\xBB\xBFOPENQASM 2.0;\r\ninclude \"qelib1.inc\";\r\nqreg q[2];\r\nh q[0];\r\ncx "
           "q[0],q[1];\r\n",
           "// Zustand für 两\rqreg\tq [ 2 ] ;H q[0];;CNOT q[ 0 ],\n\tq[1]; // end",
           "/* é */ OPENQASM 3; include 'stdgates.inc'; qubit[2] ψ; h\xC2\xA0ψ[0]; cx ψ[0], "
           "ψ[1.0];",
       }) {
    EXPECT_EQ(to_json(parse(text, "f")), clean) << text;
  }
}

TEST(QasmFiles, AnErrorGivesItsPlaceAndCause) {
  const Cases cases{
      {"h q[0]\nx q[1];", R"(f:2:7: expected ";" here, but found "x")"},
      {"/* é */ hh q;", R"(f:2:9: unknown gate "hh"; did you mean "h"?)"},
      {"gate bell a { } bel q;", R"(did you mean "bell"?)"},
      {"h q[2];", "f:2:3: the index 2 is out of range for 2 qubits"},
      {"h r;", R"(f:2:3: "r" is not declared)"},
      {"h c;", "expected a qubit"},
      {"cx q[0], q[0];", "f:2:1: cx: qubit 0 appears twice"},
      {"gate g a, b { } g q[1], q[1];", "qubit 1 appears twice"},
      {"rx q;", R"("rx" takes 1 parameter, but got 0)"},
      {"ctrl @ x q[0];", "takes 2 qubits with its controls, but got 1"},
      {"qubit[3] r; cx q, r;", "of one size, but have 2 and 3 qubits"},
      {"rx(1/0) q;", "theta is inf"},
      {"rx(pi^2) q;", "a power is written **"},
      {"rx(1e999) q;", "out of range"},
      {"rx(10ns) q;", "a duration has no value"},
      {"measure q -> c[0];", "cannot measure 2 qubits into 1 bit"},
      {"c = \"101\";", "expected 2 bits, but got 3"},
      {"bit caf\xE9;", "is no name"},
      {"bit q;", R"(f:2:5: "q" is already declared)"},
      {"const int n = 1; n = 2;", "cannot be changed"},
      {"x q[c[0]];", "f:2:5: this must be known before the circuit runs"},
      {"gate g a { } gate g a { }", "already defined"},
      {"gate g a { g a; }", R"(unknown gate "g")"},
      {"gate g a { h b; }", R"("b" is not declared)"},
      {"gate g a { h q; }", "only on its own qubits"},
      {"gate g a { measure a; }", "may hold only gates"},
      {"gate g a { reset a; } inv @ g q;", "a reset takes no modifier"},
      {"gate g a { reset a; } ctrl @ g q[0], q[1];", "a reset takes no modifier"},
      {"input array[int, 2] a;", R"(f:2:7: "input array" is not supported)"},
      {"if (c in {0, 3}) x q;", R"(f:2:7: "in" is not supported)"},
      {"array[int, 2] a; array[int, 3] b = a;", "expected an array of 3 elements"},
      {"array[int, 2, 2] a; array[int, 2] b = a;", "fewer dimensions"},
      {"array[int, 2] a = {1};", "expected 2 values in braces"},
      {"if (1dt < 2ns) x q;", "a duration has no value"},
      {"duration d = 1ns; if (d < 2ns) x q;", "a duration has no value"},
      {"let a = {};", "at least one"},
      {"gate g(t) a { rx(1/t) a; }\ng(0) q;",
       "f:2:15: rx: theta is inf, but must be finite (reached from f:3:1)"},
      {"opaque w a; w q;", "is opaque"},
      {"def f(qubit a) { } f q;", "is a subroutine"},
      {"def f() { } c = f();", "returns no value"},
      {"int n; def f() { n = 1; } if (c) f();", "cannot change a global"},
      {"input float t; pow(0.5) @ rx(t) q;", "needs constant angles"},
      {"break;", "outside any loop"},
      {"for int i in [0:0:1] { }", "must not be 0"},
      {"switch (c) { case 1, 1 { } }", "appears twice"},
      {"if (c) { qubit r; }", "outside all blocks"},
      {"if (c) end;", "not supported"},
      {"x $0;", "cannot both use $0"},
      {"if (c) { h q;", R"(f:2:8: this "{" has no closing)"},
      {"/* open", "f:2:1: this comment has no closing"},
      {"include \"open;", "no closing quote"},
      {"OPENQASM 4;", "only 2 and 3"},
      {"defcal x $0 { play(d0, ...); }", R"(f:2:1: "defcal" is not supported: pulse-level)"},
      {"extern f(int) -> bit;", R"(f:2:1: "extern" is not supported)"},
      {"#pragma braket noise bit_flip(0.1) q[0]", "cannot be left out"},
  };
  for (const auto& [text, expected] : cases) EXPECT_THAT(qasm_fault(text), HasSubstr(expected));
  EXPECT_THAT(refusal([] { parse("# Bell\nOPENQASM 2.0;", "f"); }), HasSubstr("starts with //"));
  EXPECT_THAT(refusal([] { parse("OPENQASM 2.0;", "f"); }), HasSubstr("has no qubits"));
}

TEST(QasmFiles, GrowthBeyondTheLimitsIsRefused) {
  std::string doubling = "gate g0 a { }";
  std::string squaring = "input float t; gate g0(x) a { rx(x) a; }";
  for (int i = 1; i <= 60; ++i) {
    const std::string head = "gate g" + std::to_string(i);
    const std::string inner = 'g' + std::to_string(i - 1);
    doubling.append(head).append(" a {").append(repeat(inner + " a;", 2)).append("}");
    squaring.append(head).append("(x) a {").append(inner).append("(x * x) a; }");
  }
  const Cases cases{
      {doubling + "g60 q;", "expands beyond the limit"},
      {squaring + "g60(t) q;", "100000 terms"},
      {"gate g a { for int i in [1:9999] pow(9999) @ x a; }\ng q[0];",
       "f:3:1: the program expands"},
      {"for int i in [0:10**15] { }", "expands beyond the limit"},
      {repeat("for int i in [0:999] ", 5) + "{ }", "expands beyond the limit"},
      {"pow(1e300) @ pow(1e300) @ x q;", "expands beyond the limit"},
      {"def f() { f(); } f();", "1000 levels"},
      {repeat("{", 100'000), "1000 levels"},
      {"rx(" + repeat("-(", 100'000), "1000 levels"},
      {"rx(1" + repeat("+1", 100'000) + ") q;", "1000 levels"},
      {"qubit[65535] r;", "65537"},
      {"bit[10**9] d;", "must be from 0 to 65536"},
      {"array[int, 1000000, 1000000] a;", "expands beyond the limit"},
  };
  for (const auto& [text, expected] : cases) EXPECT_THAT(qasm_fault(text), HasSubstr(expected));
  const char* branching = "def f(int n) { if (n > 0) { f(n - 1); f(n - 1); } } f(60);";
  EXPECT_THAT(refusal([&] { from_qasm(branching, "f", {.max_steps = 1000}); }),
              HasSubstr("1000 steps"));
  EXPECT_EQ(from_qasm(repeat("x $0;", 5000), "f", {.max_steps = 0}).num_gates(), 5000);
}

TEST(QasmFiles, AnIncludeReadsOnlyFromTheCircuitsFolderAndBelow) {
  const ScratchFolder scratch;
  const fs::path folder = scratch.path() / "circuit";
  fs::create_directories(folder / "lib");
  fs::create_directory(scratch.path() / "circuit2");
  const fs::path outside = scratch.path() / "circuit2" / "other.inc";
  std::ofstream(outside) << "gate g a { }";
  std::ofstream(folder / "lib" / "first.inc") << "\xEF\xBB\xBFinclude \"../second.inc\";";
  std::ofstream(folder / "second.inc") << "gate g a { h a; }";
  std::ofstream(folder / "broken.inc") << "\ngate g a { w a; }";
  std::ofstream(folder / "self.inc") << "include \"self.inc\";";
  std::ofstream(folder / "empty.inc") << "";
  std::ofstream(folder / "many.inc") << repeat("include \"empty.inc\";", kMaxIncludes);
  fs::create_symlink(outside, folder / "link.inc");
  fs::create_directory_symlink(folder, scratch.path() / "alias");
  const auto including = [&](const std::string& name) {
    std::ofstream(folder / "c.qasm") << "include \"" << name << "\"; qreg q[1]; g q;";
    return scratch.path() / "alias" / "c.qasm";
  };
  EXPECT_EQ(load(including("lib/first.inc")).num_gates(), 1);
  const Cases cases{
      {"../circuit2/other.inc", "outside the circuit's folder"},
      {"../circuit2/absent.inc", "outside the circuit's folder"},
      {outside.string(), "outside the circuit's folder"},
      {"link.inc", "outside the circuit's folder"},
      {"absent/../link.inc", "no such regular file"},
      {"lib", "no such regular file"},
      {"broken.inc", "broken.inc:2:12: unknown gate"},
      {"self.inc", "32 levels"},
      {"many.inc", "1000 files"},
  };
  for (const auto& row : cases) {
    EXPECT_THAT(refusal([&] { load(including(row.first)); }), HasSubstr(row.second));
  }
  EXPECT_THAT(qasm_fault("include \"README.md\";"), HasSubstr("has no folder"));
}

TEST(QasmFiles, AnyCutIsReadOrRefusedWithAPlace) {
  for (const auto& file : fs::directory_iterator(source_path("tests/circuits/qasm"))) {
    const std::string text = read_file(file.path());
    for (std::size_t at = 1; at < text.size(); ++at) {
      ASSERT_THAT(refusal([&] { from_qasm(text.substr(0, at), "f"); }),
                  testing::AnyOf("(accepted)", testing::ContainsRegex("^f:[0-9]+:[0-9]+: ")));
    }
  }
}

}  // namespace
}  // namespace qstride::test
