#include "gates/table.h"

#include <cctype>
#include <map>
#include <numbers>
#include <numeric>

#include "tests/support/random_circuits.h"
#include "tests/support/reference.h"
#include "tests/support/refusal.h"

namespace qstride::test {
namespace {

using std::numbers::pi;
using Gates = std::vector<GateSpec>;

constexpr double kA = 0.7;
constexpr double kB = -1.9;
constexpr double kC = 2.6;
constexpr double kD = 4.1;

GateSpec rot(std::string pauli, std::vector<int> qubits, double angle) {
  return {.gate = "pauli_rot",
          .qubits = std::move(qubits),
          .params = {angle},
          .pauli = std::move(pauli)};
}
GateSpec phase(double angle) { return {"gphase", {}, {angle}}; }
GateSpec on(std::string gate, std::vector<int> qubits) {
  return {std::move(gate), std::move(qubits)};
}

// Each gate, with the angles kA, kB..., in terms of gates above it. All rest on `gphase` and on
// Pauli rotations, which the reference computes without the table.
std::map<std::string_view, Gates> definitions() {
  std::map<std::string_view, Gates> d{
      {"id", {}},
      {"x", {rot("X", {0}, pi), phase(pi / 2)}},
      {"y", {rot("Y", {0}, pi), phase(pi / 2)}},
      {"z", {rot("Z", {0}, pi), phase(pi / 2)}},
      {"h", {on("z", {0}), rot("Y", {0}, pi / 2)}},
      {"p", {rot("Z", {0}, kA), phase(kA / 2)}},
      {"s", {{"p", {0}, {pi / 2}}}},
      {"sdg", {{"p", {0}, {-pi / 2}}}},
      {"t", {{"p", {0}, {pi / 4}}}},
      {"tdg", {{"p", {0}, {-pi / 4}}}},
      {"sx", {on("h", {0}), on("s", {0}), on("h", {0})}},
      {"sxdg", {on("h", {0}), on("sdg", {0}), on("h", {0})}},
      {"rx", {rot("X", {0}, kA)}},
      {"ry", {rot("Y", {0}, kA)}},
      {"rz", {rot("Z", {0}, kA)}},
      {"r", {rot("Z", {0}, -kB), rot("X", {0}, kA), rot("Z", {0}, kB)}},
      {"u", {{"p", {0}, {kC}}, rot("Y", {0}, kA), {"p", {0}, {kB}}}},
      {"u1", {{"p", {0}, {kA}}}},
      {"u2", {{"u", {0}, {pi / 2, kA, kB}}}},
      {"u3", {{"u", {0}, {kA, kB, kC}}}},
      {"cu", {{"u", {1}, {kA, kB, kC}, {0}}, {"p", {0}, {kD}}}},
      {"swap", {on("cx", {0, 1}), on("cx", {1, 0}), on("cx", {0, 1})}},
      {"iswap", {rot("XX", {0, 1}, -pi / 2), rot("YY", {0, 1}, -pi / 2)}},
      {"dcx", {on("cx", {0, 1}), on("cx", {1, 0})}},
      {"ecr", {rot("ZX", {0, 1}, pi / 4), on("x", {0}), rot("ZX", {0, 1}, -pi / 4)}},
      {"rxx", {rot("XX", {0, 1}, kA)}},
      {"ryy", {rot("YY", {0, 1}, kA)}},
      {"rzz", {rot("ZZ", {0, 1}, kA)}},
      {"rzx", {rot("ZX", {0, 1}, kA)}},
      {"xx_plus_yy",
       {rot("Z", {0}, kB), rot("XX", {0, 1}, kA / 2), rot("YY", {0, 1}, kA / 2),
        rot("Z", {0}, -kB)}},
      {"xx_minus_yy",
       {rot("Z", {1}, -kB), rot("XX", {0, 1}, kA / 2), rot("YY", {0, 1}, -kA / 2),
        rot("Z", {1}, kB)}},
      {"fsim", {rot("XX", {0, 1}, kA), rot("YY", {0, 1}, kA), {"cp", {0, 1}, {-kB}}}},
      {"rccx", {{"z", {2}, {}, {0, 1}, {1, 0}}, {"y", {2}, {}, {0, 1}}}},
      {"rcccx",
       {{"z", {3}, {}, {0, 1, 2}, {1, 1, 0}}, {"y", {3}, {}, {0, 1, 2}}, on("cs", {0, 1})}},
  };
  // The rest are named "c", "cc" or "cN" and then the gate that they control.
  for (const Gate& gate : gate_table()) {
    if (!gate.name.starts_with('c') || d.contains(gate.name)) continue;
    const bool counted = std::isdigit(gate.name[1]) != 0;
    const std::size_t prefix = counted ? 2 : gate.name.find_first_not_of('c');
    const int controls = counted ? gate.name[1] - '0' : static_cast<int>(prefix);
    GateSpec base{.gate = std::string(gate.name.substr(prefix)), .params = {kA, kB, kC}};
    base.params.resize(gate.params.size());
    for (int q = 0; q < gate.num_qubits(); ++q)
      (q < controls ? base.controls : base.qubits).push_back(q);
    d[gate.name] = {base};
  }
  return d;
}

Amplitudes after(const Gates& gates) {
  Circuit circuit = entangler(5);
  for (const GateSpec& gate : gates) circuit.append(gate);
  return reference_state(circuit);
}

TEST(GateTable, EveryFixedGateEqualsItsDefinition) {
  const auto defined = definitions();
  for (const Gate& gate : gate_table()) {
    if (gate.num_qubits() == 0) continue;
    ASSERT_TRUE(defined.contains(gate.name)) << gate.name << " needs a definition in this test";
    GateSpec spec{std::string(gate.name), std::vector<int>(gate.num_qubits()), {kA, kB, kC, kD}};
    std::iota(spec.qubits.begin(), spec.qubits.end(), 0);
    spec.params.resize(gate.params.size());
    EXPECT_LT(distance(after({spec}), after(defined.at(gate.name))), 1e-14) << gate.name;
  }
}

TEST(GateTable, TheDefinitionsRestOnKnownValues) {
  const double c = std::cos(kA / 2);
  const double s = std::sin(kA / 2);
  const auto from_zero = [](const GateSpec& gate) {
    return reference_state(Circuit(1).append(gate));
  };
  EXPECT_LT(distance(from_zero(phase(pi / 2)), {{0, 1}, 0}), 1e-15);
  EXPECT_LT(distance(from_zero(rot("X", {0}, kA)), {c, {0, -s}}), 1e-15);
  EXPECT_LT(distance(from_zero(rot("Y", {0}, kA)), {c, s}), 1e-15);
  EXPECT_LT(distance(from_zero(rot("Z", {0}, kA)), {{c, -s}, 0}), 1e-15);
}

TEST(GateTable, AnglesOfAnySizeKeepTheNorm) {
  for (const Gate& gate : gate_table()) {
    if (gate.fill == nullptr) continue;
    GateSpec spec{
        std::string(gate.name), Rng(1).permutation(gate.num_qubits()), {1e308, 1.5e308, 1e308, 3}};
    spec.params.resize(gate.params.size());
    EXPECT_NEAR(distance(after({spec}), Amplitudes(32)), 1, 1e-14) << gate.name;
  }
}

TEST(GateTable, EachSpellingFindsItsOwnRow) {
  for (const Gate& gate : gate_table()) {
    EXPECT_EQ(&find_gate(gate.name), &gate);
    for (const std::string_view alias : gate.aliases) EXPECT_EQ(&find_gate(alias), &gate) << alias;
    EXPECT_LE(gate.params.size(), kMaxGateParams);
  }
  EXPECT_EQ(find_gate("CNOT").name, "cx");
  EXPECT_EQ(find_gate("Rz").name, "rz");
}

TEST(GateTable, AnUnknownNameGetsAWayForward) {
  const auto message = [](std::string_view name) { return refusal([&] { find_gate(name); }); };
  EXPECT_EQ(message("sawp"), R"(unknown gate "sawp"; did you mean "swap"?)");
  EXPECT_THAT(message("mesure"), HasSubstr(R"(did you mean "measure"?)"));
  EXPECT_THAT(message("tofoli"), HasSubstr(R"(did you mean "toffoli"?)"));
  EXPECT_THAT(message("mcx"), HasSubstr(R"("controls")"));
  EXPECT_THAT(message("teleportation"), AllOf(HasSubstr("the choices are"), HasSubstr("fsim")));
  EXPECT_THAT(message("reset"), HasSubstr("not unitary"));
  EXPECT_THAT(message("a\n\xff"), HasSubstr(R"("a\x0a\xff")"));
  EXPECT_LT(message(std::string(1'000'000, 'q')).size(), 1000);
}

}  // namespace
}  // namespace qstride::test
