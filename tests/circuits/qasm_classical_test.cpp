// OpenQASM programs whose course depends on their measurements.
#include "circuits/formats/json.h"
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
      {"n + 11", 22},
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
  EXPECT_EQ(result("let a = n[0:1] ++ out[0]; out[0] = 1; a = rotl(a, 1); out += 2 * n;", 10),
            "19");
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
