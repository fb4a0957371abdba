#include "circuits/families.h"

#include "circuits/python_random.h"
#include "tests/support/reference.h"
#include "tests/support/refusal.h"

namespace qstride::test {
namespace {

TEST(PythonRandom, StartsAsPythonDoes) {
  EXPECT_EQ(PythonRandom(0).uniform(), 0.8444218515250481);
  EXPECT_EQ(PythonRandom(1).uniform(), 0.13436424411240122);
  EXPECT_EQ(PythonRandom(0xffffffff).uniform(), 0.6353574441341173);
}

// Stored benchmark figures hold only while the circuits stay the same.
TEST(Families, StayTheSameCircuits) {
  struct Pin {
    std::string_view name;
    std::size_t gates;
    Complex amplitude;  // Number 37, from Qiskit's Statevector.
  };
  const std::vector<Pin> pins{
      {"qft", 44, {-0.0329659113730, 0.0157421908373}},
      {"qv", 21, {-0.1348535992295, 0.0074694085288}},
      {"rcs", 180, {-0.0790027659239, -0.0325302054878}},
      {"qaoa", 143, {0.0081248844399, 0.0661479542789}},
      {"hea", 240, {0.0574415748548, 0.0371116774357}},
      {"ising", 180, {-0.0356654457513, -0.0132909594693}},
      {"ucc", 1661, {0.0042124319478, -0.0239863847125}},
      {"adder", 121, {-0.0000864902714, -0.0001725039244}},
      {"cliffordt", 363, {0.0940416444437, -0.1388079051604}},
  };
  ASSERT_EQ(family_names().size(), pins.size());
  for (const Pin& pin : pins) {
    const Circuit circuit = make_family(pin.name, 7, 5);
    EXPECT_EQ(circuit.num_gates(), pin.gates) << pin.name;
    EXPECT_LT(std::abs(reference_state(circuit)[37] - pin.amplitude), 1e-12) << pin.name;
  }
}

TEST(Families, BuildOrNameTheirWidths) {
  for (const std::string_view name : family_names()) {
    for (int qubits = -1; qubits < 4; ++qubits) {
      EXPECT_THAT(refusal([&] { make_family(name, qubits); }),
                  testing::AnyOf("(accepted)", HasSubstr("to 1000 qubits")));
    }
    EXPECT_GT(make_family(name, 4).num_gates(), 0);
    EXPECT_THROW(make_family(name, kMaxFamilyQubits + 1), InputError);
  }
  EXPECT_THAT(refusal([] { make_family("qoaa", 5); }), HasSubstr(R"(did you mean "qaoa"?)"));
}

}  // namespace
}  // namespace qstride::test
