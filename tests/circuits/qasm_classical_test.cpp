// OpenQASM programs whose course depends on their measurements.
#include "circuits/formats/json.h"
#include "circuits/formats/qasm_writer.h"
#include "circuits/load.h"
#include "tests/support/dynamic_reference.h"
#include "tests/support/files.h"
#include "tests/support/random_circuits.h"
#include "tests/support/refusal.h"

namespace qstride::test {
namespace {

void expect_through_json(const Circuit& circuit, const Distribution& expected,
                         const Parameters& values = {}) {
  const Distribution found = reference_distribution(from_json(to_json(circuit), "f"), values);
  EXPECT_LT(total_variation(found, expected), 1e-10) << testing::PrintToString(found);
}

// What `body` leaves in `out`, given `uint[4] n`. The reader either knows n or must leave it to
// the run, and both ways must agree.
std::string result(const std::string& body, int n) {
  const std::string start = "qubit q; bit[16] out; ";
  const std::string value = std::to_string(n);
  const auto run = [&](const std::string& text) {
    const Distribution found = reference_distribution(parse(start + text + "out |= 0;", "f"));
    return found.size() == 1 ? std::to_string(std::stoi(found.begin()->first, nullptr, 2)) : "?";
  };
  const std::string known = run("uint[4] n = " + value + ";" + body);
  const std::string late = run("out = " + value + "; uint[4] n = out; out = 0;" + body);
  return known == late ? known : known + " while reading, but " + late + " at run time";
}

TEST(QasmClassical, TheSampleProgramsGiveTheirAnswers) {
  const auto sample = [](const char* name) {
    return load(source_path("tests/circuits/qasm") / name);
  };
  expect_through_json(sample("adder.qasm"), {{"1100", 1}});
  expect_through_json(sample("modifiers.qasm"), {{"0000", 1}}, {{"θ", 0.7}});
  expect_through_json(sample("feedback.qasm"),
                      {{"01", 0.5}, {"10", 0.25}, {"11", 0.125}, {"00", 0.125}});
}

TEST(QasmClassical, ExpressionsFollowTheirTypes) {
  const std::vector<std::pair<std::string, int>> cases{
      {"n / 4 + n % 4 * 10", 32},
      {"~n", 4},
      {"n << 1", 6},
      {"n ^ 1 | 16", 26},
      {"-int[4](n)", 5},
      {"n + n", 6},
      {"n + 11", 6},
      {"n + 16", 27},
      {"n ** 2", 121},
      {"3 ** 39 % 10", 7},
      {"uint(rotl(bit[4](n), 1))", 7},
      {"popcount(n) + int(n[-1]) + int(n[1:2])", 5},
      {"int(n[n - 8])", 1},
      {"int(float(n) / 2)", 5},
      {"int(n > 10 && !(n == 12) || false)", 1},
      {"uint(bit[4](angle[4](n * pi / 8) * 2))", 6},
      {"uint(bit[4](-angle[2](pi / 2) + angle[4](pi / 8)))", 13},
  };
  for (const auto& [expression, value] : cases) {
    EXPECT_EQ(result("out = " + expression + ";", 11), std::to_string(value)) << expression;
  }
  EXPECT_EQ(result("n[{0, 2}] = \"10\"; n[3] ^= 1; out = n;", 11), "6");
  EXPECT_EQ(result("let a = n[0:1] ++ out[0]; out[0] = 1; a = rotl(a, 1); out += 2 * int(n);", 10),
            "19");
}

TEST(QasmClassical, UnsignedOperandsKeepTheirWidth) {
  for (const char* test :
       {"~(c & 1) == 14", "(c | 1) << 3 == 8", "!~(c[0] ^ false)", "!~(c[0] & c == 3)",
        "~(c ^ n) == 15", "c + 14 == 1", "6 * c == 2", "2 - n == 15", "~(c / 2) == 14",
        "c[0] + c[1] == 2", "c[0] + 1 == 2", "n + -4 == -1", "1 << n + 2 == 32"}) {
    EXPECT_EQ(result(std::string("{ bit[4] c = n; out = ") + test + "; }", 3), "1") << test;
  }
}

TEST(QasmClassical, QuotientsAreRealWhereARealIsWanted) {
  EXPECT_EQ(result("float f = 2 * sqrt(1/4); f += 1/2; out = int(2 * f);", 0), "3");
  EXPECT_EQ(result("def f(float x) -> float { return x + 1/4; } out = int(4 * f(1/2));", 0), "3");
  EXPECT_EQ(result("const angle[2] a = 3/2; out = uint(bit[2](a));", 0), "1");
  EXPECT_EQ(result("float f = n / 2 + int(3/2); out = int(2 * f);", 3), "4");
  EXPECT_EQ(result("for int i in {1} rx(i / 2 * 2 * pi) q; out[0] = measure q;", 0), "1");
  EXPECT_EQ(result("rx((n + 15) / 16 * pi) q; out[0] = measure q;", 1), "1");
}

TEST(QasmClassical, AnInputGivesWhatAVariableOfItsValueGives) {
  const auto angle = [](const Circuit& c) { return std::get<GateOp>(c.ops()[0]).spec().params[0]; };
  for (const char* formula : {"2**k", "7 * 2**k / 3", "-(2**k) / 3", "(3**k)**k / 2", "1.5 / 2**k",
                              "2**(k * k) | 1", "float(2**k) / 3", "sign(k) + conj(k)"}) {
    const std::string rest = std::string("; qubit q; float f = ") + formula + "; rx(f) q;";
    for (const int k : {-2, -1, 0, 3}) {
      EXPECT_NEAR(angle(parse("input int k" + rest, "f").bound({{"k", k}})),
                  angle(parse("int k = " + std::to_string(k) + rest, "f")), 1e-12)
          << formula << " at " << k;
    }
  }
}

TEST(QasmClassical, AnInputMustFitItsType) {
  const Circuit read = parse("input uint[4] n; input int[3] k; qubit q; rx(n + k) q;", "f");
  for (const Circuit& circuit : {read, parse(to_json(read), "f"), parse(to_qasm(read), "f")}) {
    const auto fault = [&](double n, double k) {
      return refusal([&] { circuit.bound({{"n", n}, {"k", k}}); });
    };
    EXPECT_EQ(fault(15, -4), "(accepted)");
    for (const double n : {1.5, -1.0, 16.0}) {
      EXPECT_THAT(fault(n, 0), AllOf(HasSubstr(R"("n")"), HasSubstr("uint[4]")));
    }
    EXPECT_THAT(fault(0, 4), HasSubstr("from -4 to 3"));
  }
}

TEST(QasmClassical, OpsThatCanFailKeepTheirPlace) {
  const Circuit circuit = parse(
      "input int k; qubit q; bit c; gate g a { reset a; }\nh q; c = measure q;\n"
      "/* é */ while (c) {\n  g q; }\n rx(1 % k) q;",
      "f");
  const Circuit bound = circuit.bound({{"k", 1}});
  std::vector<std::string> places;
  for (std::size_t i = 0; i < 5; ++i) places.push_back(bound.place_of(i));
  EXPECT_THAT(places, testing::ElementsAre("ops[0]", "f:2:6", "f:3:9", "f:1:41", "f:3:9"));
  EXPECT_THAT(refusal([&] { circuit.bound({{"k", 0}}); }), StartsWith("f:5:2: with these"));
}

TEST(QasmClassical, AliasesOfConsecutiveBitsAreRegisters) {
  const Circuit circuit = parse(R"(qubit u; qubit v; bit x; bit y; let r = {v, u};
      let a = {x, y}; let b = {a[1]}; let back = {y, x}; U(pi, 0, 0) r[0]; back = measure r;)",
                                "f");
  EXPECT_THAT(circuit.registers(), testing::ElementsAre(Register{"x", 0, 1}, Register{"y", 1, 1},
                                                        Register{"a", 0, 2}, Register{"b", 1, 1}));
  expect_through_json(circuit, {{"10", 1}});
}

TEST(QasmClassical, ABitChosenAtRunTimeCanBeAssigned) {
  EXPECT_EQ(result("uint[4] v = 1; v[n & 3] = true; v[n - 7] = false; out = v;", 7), "8");
  EXPECT_EQ(result("int[4] v = -1; v[n] ^= 1; out[n + 1] = 1; out += v;", 3), "23");
}

TEST(QasmClassical, ABitChosenAtRunTimeMustLieInItsNumber) {
  const auto circuit = [](const std::string& body) {
    return parse("qubit q; bit[4] c; x q; c[2] = measure q; uint[4] n = c; " + body, "f");
  };
  for (const char* body :
       {"if (c[n]) x q;", "c[n] = 1;", "c[0] = n[n];", "c[0] = c[int(n) - 5];"}) {
    const std::string fault = refusal([&] { reference_distribution(circuit(body)); });
    EXPECT_THAT(fault, HasSubstr("must be from 0 to 3")) << body;
    EXPECT_EQ(refusal([&] { reference_distribution(from_json(to_json(circuit(body)), "f")); }),
              fault);
    EXPECT_NE(refusal([&] { reference_distribution(parse(to_qasm(circuit(body)), "f")); }),
              "(accepted)");
  }
  expect_through_json(circuit("c[0] = n < 4 && c[n]; if (n < 4) c[1] = c[n]; c[3] = c[n - 2];"),
                      {{"1100", 1}});
}

TEST(QasmClassical, QiskitsFunctionsDurationsAndResetsAreRead) {
  EXPECT_EQ(result("out = int(5 + 2 * sign(2.5 - n) + conj(n) + sign(n - n));", 3), "6");
  EXPECT_EQ(result("const duration d = 1us; if (d > 999ns && 2dt == 2dt && !(d < 1ns))"
                   "out = int((2 * d - 500ns) / 100ns);",
                   0),
            "15");
  EXPECT_EQ(result("gate one a { reset a; x a; } h q; one q; out[0] = measure q;", 0), "1");
  EXPECT_EQ(result("x[100ns] q; rx(pi)[2dt] q; x[1us] q; out[0] = measure q;", 0), "1");
}

TEST(QasmClassical, ArraysAreCopiedSlicedAndJoined) {
  EXPECT_EQ(result(R"(array[int, 2] a = {n, 2}; array[int, 2] b = a; a[0] = 4;
      array[int, 4] c = a ++ b; c[1:3] = c[0:2]; out = 1000 * c[0] + 100 * c[1] + 10 * c[2] + c[3];)",
                   7),
            "4427");
  EXPECT_EQ(result("out[0:4] = n[3] ++ n;", 9), "19");
}

TEST(QasmClassical, ExitsLeaveTheRightLoopOrSubroutine) {
  const std::string loops = R"(int sum = 0;
      for int i in [1:4] {
        if (i == n) continue;
        int j = 0;
        while (true) { j += 1; if (j > n) break; if (j == 2) continue; sum += i; }
        if (sum > 8) break;
        sum += 100 * int(n == 0);
      }
      out = sum;)";
  EXPECT_EQ(result(loops, 0), "100");
  EXPECT_EQ(result(loops, 1), "9");
  EXPECT_EQ(result(loops, 3), "14");
  const std::string search = R"(def root(int m) -> int {
        for int a in [0:m] { for int b in [0:3] { if (a * 4 + b == m) return 10 * a + b; } }
        return 99; }
      def small(int m) -> bool { return m < 20; }
      int tries = 0;
      while (small(root(n)) && small(tries)) { n += 1; tries += 1; }
      out = 100 * tries + root(n);)";
  EXPECT_EQ(result(search, 5), "320");
  EXPECT_EQ(result(search, 14), "32");
}

// Nested blocks of sums, branches, loops and exits, over the variables a, b and n.
std::string random_block(Rng& rng, int depth, bool in_loop) {
  const auto name = [&] { return std::string(1, "abn"[below(3, rng)]); };
  const auto test = [&] { return '(' + name() + " % 3 == " + std::to_string(below(3, rng)) + ")"; };
  const auto inner = [&](bool loops) { return random_block(rng, depth + 1, loops); };
  const std::string i = 'i' + std::to_string(depth);
  std::string text = "{";
  for (int count = 1 + below(3, rng); count > 0; --count) {
    switch (below(depth < 3 ? 9 : 4, rng)) {
      case 0:
        text += "if " + test() + (in_loop ? " break;" : " a += 5;");
        break;
      case 1:
        text += "if " + test() + (in_loop ? " continue;" : " return a + b;");
        break;
      case 2:
        text += "a = 3 * a + " + name() + ";";
        break;
      case 3:
        text += below(4, rng) == 0 ? "if " + test() + " return b;" : "b += 1;";
        break;
      case 4:
        text += "if " + test() + inner(in_loop) + " else " + inner(in_loop);
        break;
      case 5:
        text += "for int " + i + " in [0:2] {";
        text += "b += " + i + ";" + inner(true) + "}";
        break;
      case 6:
        text += "for int " + i + " in [" + name() + " % 3:-1:0]" + inner(true);
        break;
      case 7:
        text += "{ int " + i + ";";
        text += "while (" + i + " < 2) {";
        text += i + " += 1;" + inner(true) + "} }";
        break;
      default:
        text += "switch (" + name() + " % 4) { case 0, 2 " + inner(in_loop) + " default " +
                inner(in_loop) + "}";
    }
  }
  return text + "}";
}

TEST(QasmClassical, RandomProgramsGiveTheSameWhetherReadOrRun) {
  Rng rng(1);
  for (int i = 0; i < 500; ++i) {
    const std::string body = "def f(uint[4] n) -> uint[8] { uint[8] a = 1; uint[8] b = 2;" +
                             random_block(rng, 0, false) + random_block(rng, 0, false) +
                             "return a ^ b; } out = 256 * f(n) + f(n + 1);";
    ASSERT_THAT(result(body, below(16, rng)), testing::MatchesRegex("[0-9]+")) << body;
  }
}

TEST(QasmClassical, RegistersHaveAnyWidth) {
  const auto holds = [](const std::string& condition) {
    const Circuit circuit = parse(
        "qubit q; bit[130] c; bit[130] d; bit r; x q; c[129] = measure q; c[0] = measure q;"
        "d = c >> 65; c = rotl(c, 1); if (" +
            condition + ") r = measure q;",
        "f");
    return reference_distribution(circuit).begin()->first[0] == '1';
  };
  EXPECT_TRUE(holds("c == 3 && d == 18446744073709551616 && d == 0x1_0000_0000_0000_0000"));
  EXPECT_TRUE(holds("c < d && d > 5 && d >= d && popcount(~c ^ d) == 127 && bool(d)"));
  EXPECT_FALSE(holds("d == 0 || c != 3 || d <= c || bool(c & d)"));
}

TEST(QasmClassical, OnlyGlobalBitsAreCounted) {
  const Circuit circuit = parse(R"(qubit[2] q; bit a; int n; bit[2] b = "00";
      def parity(qubit[2] r) -> bit { bit[2] m = measure r; return m[0] ^ m[1]; }
      h q[0]; cx q[0], q[1]; measure q[0]; a = ~parity(q); b[1] = measure q[1];)",
                                "f");
  EXPECT_THAT(circuit.registers(), testing::ElementsAre(Register{"a", 0, 1}, Register{"b", 1, 2}));
  expect_through_json(circuit, {{"001", 0.5}, {"101", 0.5}});
}

TEST(QasmClassical, ALongWhileLoopGoesOnAtRunTime) {
  EXPECT_EQ(result("int i; while (i < 10000) i += 1; out = i;", 0), "10000");
  EXPECT_LT(parse("qubit q; while (true) x q;", "f").ops().size(), 5000);
}

}  // namespace
}  // namespace qstride::test
