// The formats of Cirq, IonQ and qsim. tests/python/test_cirq.py compares with Cirq itself.
#include <numbers>
#include <string>

#include "circuits/formats/json.h"
#include "circuits/load.h"
#include "tests/support/files.h"
#include "tests/support/reference.h"
#include "tests/support/refusal.h"

namespace qstride::test {
namespace {

constexpr double kPi = std::numbers::pi;
constexpr Complex kI{0, 1};

std::string sample(const std::string& name) {
  return read_file(source_path("tests/circuits/samples/" + name));
}

std::string replaced(std::string text, const std::string& old, const std::string& with) {
  for (auto at = text.find(old); at != std::string::npos; at = text.find(old, at + with.size())) {
    text.replace(at, old.size(), with);
  }
  return text;
}

double distance_of(const std::string& name, const Amplitudes& wanted) {
  return distance(reference_state(parse(sample(name), name)), wanted);
}

TEST(Qsim, GatesHaveQsimsMatrices) {
  const Complex half{0.5, 0.5};
  const double root = std::sqrt(0.5);
  const std::vector<Complex> root_y{half, -half, half, half};
  Circuit wanted(3);
  wanted.append("h", {0}).append("sx", {1});
  wanted.append({.gate = "unitary", .qubits = {2}, .matrix = root_y});
  wanted.append({.gate = "unitary", .qubits = {0}, .matrix = {half, -kI * root, root, half}});
  wanted.append("rz", {1}, {-0.3}).append("rx", {1}, {0.7}).append("rz", {1}, {0.3});
  wanted.append("fsim", {0, 1}, {0, 0.4}).append("fsim", {1, 2}, {0.5, -0.6});
  wanted.append("iswap", {0, 2}).append("gphase", {}, {0.25});
  wanted.append({.gate = "unitary", .qubits = {1}, .controls = {0}, .matrix = root_y});
  EXPECT_LT(distance_of("qsim.txt", reference_state(wanted)), 1e-14);
  EXPECT_THAT(parse(sample("qsim.txt"), "f").measured_qubits(), testing::ElementsAre(2, 0));
}

TEST(Ionq, BothGateSetsHaveIonqsMatrices) {
  const Complex eighth = std::polar(1.0, kPi / 4);
  Circuit wanted(3);
  wanted.append("h", {0}).append("h", {1}).append("cx", {0, 2});
  wanted.append({.gate = "sxdg", .qubits = {2}, .controls = {0, 1}}).append("ryy", {1, 2}, {0.3});
  wanted.append({.gate = "unitary", .qubits = {0}, .matrix = {0, std::conj(eighth), eighth, 0}});
  wanted.append("ry", {1}, {kPi / 2}).append({"pauli_rot", {2, 0}, {0.2 * kPi}, {}, {}, "XY"});
  wanted.append("rzz", {0, 1}, {0.4 * kPi});
  EXPECT_LT(distance_of("ionq.json", reference_state(wanted)), 1e-14);
}

TEST(Ionq, TheAngleOfZzMayBeCalledPhase) {
  const char* text =
      R"({"qubits": 2, "circuit": [{"gate": "zz", "targets": [0, 1], "phase": 0.25}]})";
  EXPECT_EQ(to_json(parse(text, "f")), to_json(Circuit(2).append("rzz", {0, 1}, {kPi / 2})));
}

TEST(Qsim, TimesAreOptional) {
  EXPECT_EQ(to_json(parse("2\n5 h 0\nc 0 x 1\nm 0 1", "f")),
            to_json(parse("2\n0 h 0\n1 c 0 x 1\n2 m 0 1", "f")));
}

TEST(Cirq, OlderFormsAreRead) {
  EXPECT_LT(distance_of("cirq.json", {0, 0, 0.6 * kI, 0, 0, 0, 0.8 * kI, 0}), 1e-14);
}

TEST(Cirq, AnOlderObservableIsAListOfPaulis) {
  const char* text = R"({"cirq_type": "Circuit", "moments": [{"operations": [
      {"cirq_type": "GateOperation", "qubits": [{"cirq_type": "LineQubit", "x": 0}], "gate":
       {"cirq_type": "PauliMeasurementGate", "key": "k", "observable": [{"cirq_type": "_PauliX"}]}}
  ]}]})";
  Circuit wanted(1);
  wanted.add_register({"k", 0, 1}).append("h", {0}).measure({0}, {0}).append("h", {0});
  EXPECT_EQ(to_json(parse(text, "f")), to_json(wanted));
}

TEST(Foreign, FilesAreReadAsPeopleSaveThem) {
  for (const char* name : {"qsim.txt", "ionq.json", "cirq.json"}) {
    const std::string text = sample(name);
    const std::string saved = "\xEF\xBB\xBF\n" + replaced(replaced(text, "\n", " \r\n"), " ", "\t");
    EXPECT_EQ(to_json(parse(saved, name)), to_json(parse(text, name))) << name;
  }
  EXPECT_EQ(parse("# é\n2 # qubits\n\n0 CNOT 0 1 # é", "f").num_gates(), 1);
}

TEST(Foreign, NativeNamesMisleadNoOne) {
  const char* text = R"({"registers": {"circuit": [0, 1]}, "num_qubits": 1, "ops": [],
                         "variables": {"cirq_type": "int"}})";
  EXPECT_EQ(parse(text, "f").variables().size(), 1);
}

TEST(Foreign, AnErrorHasItsPlaceAndCause) {
  const std::vector<std::array<std::string, 4>> rows{
      {"qsim.txt", "0 h 0", "0 hh 0", R"(f:2:3: unknown qsim gate "hh")"},
      {"qsim.txt", "0 h 0", "0 h 3", "f:2:1: qubit 3 is out of range"},
      {"qsim.txt", "0 h 0", "0 h 0 1", "f:2:7: expected the end of the line"},
      {"qsim.txt", "0 h 0", "9 h 0", "f:5:10: the time 1 lies before"},
      {"qsim.txt", "0.3 0.7", "0.3", "f:6:12: expected an angle"},
      {"qsim.txt", "0.3 0.7", "0.3 nan", "f:6:1: theta is nan"},
      {"ionq.json", "\"control\"", "\"contorl\"", R"(f:3:31: unknown key "contorl")"},
      {"ionq.json", "\"control\": 0, ", "", "f:3:3: a cnot needs"},
      {"ionq.json", "\"vi\"", "\"pauliexp\"", R"(f:4:12: IonQ's "pauliexp" is not supported)"},
      {"ionq.json", "[1, 2]", "[1, 1]", "f:5:3: qubit 1 appears twice"},
      {"ionq.json", "[1, 2]", "[1, 2.5]", "f:5:33: found 2.5"},
      {"ionq.json", "0.125", "\"x\"", R"(f:6:41: "phase" must be a number)"},
      {"ionq.json", "0.125", "0, \"phase\": 1", R"(f:6:53: the key "phase" is repeated)"},
      {"ionq.json", "0.125", "0,", "f:6:42: broken JSON: remove this trailing comma"},
      {"ionq.json", "0.125", "NaN", "f:6:41: broken JSON"},
      {"ionq.json", "0.125", std::string(500, '['), "limit of 400 levels"},
      {"cirq.json", "XPowGate", "NewGate", R"(f:5:16: Cirq's "NewGate" is not supported)"},
      {"cirq.json", "XPowGate", "CZPowGate", "f:5:16: this gate takes 2 qubits"},
      {"cirq.json", "-0.8", "0.8", "f:14:7: the matrix is not unitary"},
      {"cirq.json", "\"key\": 1}", "\"key\": 2}", "f:10:52: the file defines no sub-circuit"},
      {"cirq.json", "ions\": 2", "ions\": 99999999", "f:10:7: sub-circuits expand beyond"},
  };
  for (const auto& row : rows) {
    EXPECT_THAT(refusal([&] { parse(replaced(sample(row[0]), row[1], row[2]), "f"); }),
                HasSubstr(row[3]));
  }
}

TEST(Cirq, AListMustHoldOneCircuit) {
  const std::string one = sample("cirq.json");
  EXPECT_EQ(parse('[' + one + ']', "f").num_qubits(), 3);
  EXPECT_THAT(refusal([&] { parse('[' + one + ',' + one + ']', "f"); }), HasSubstr("2 circuits"));
}

TEST(Cirq, ACircuitMayNotHoldItself) {
  const char* text = R"({"cirq_type": "VAL", "key": 0, "val": {"cirq_type": "Circuit", "moments":
      [{"cirq_type": "CircuitOperation", "circuit": {"cirq_type": "REF", "key": 0}}]}})";
  EXPECT_THAT(refusal([&] { parse(text, "f"); }), HasSubstr("holds itself"));
}

}  // namespace
}  // namespace qstride::test
