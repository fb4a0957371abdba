#include "circuits/formats/json.h"

#include <fstream>
#include <sstream>

#include "circuits/load.h"
#include "tests/support/files.h"
#include "tests/support/random_circuits.h"
#include "tests/support/reference.h"
#include "tests/support/refusal.h"

namespace qstride::test {
namespace {

std::string fault(std::string_view text) {
  return refusal([&] { parse(text, "f.json"); });
}

std::string op_fault(const std::string& op) {
  return fault(R"({"num_qubits": 2, "ops": [{"gate": "h", "qubits": [0]},)"
               "\n" +
               op + "]}");
}

TEST(Json, ARoundTripKeepsEveryBit) {
  Circuit circuit = random_circuit(9, 1000, 1, {.control_chance = 0.5});
  circuit.append("rx", {0}, {-0.0}).append("rx", {0}, {1e22}).append("rx", {0}, {5e-324});
  circuit.barrier().barrier({1, 2}).measure({4, 2}, {0, 5});
  const Circuit read = parse(to_json(circuit), "text");
  ASSERT_EQ(read.ops().size(), circuit.ops().size());
  for (std::size_t i = 0; i < circuit.num_gates(); ++i) {
    ASSERT_EQ(std::get<GateOp>(read.ops()[i]).spec(), std::get<GateOp>(circuit.ops()[i]).spec());
  }
  EXPECT_EQ(read.measured_qubits(), circuit.measured_qubits());
  EXPECT_EQ(to_json(read), to_json(circuit));
}

TEST(Json, ReadsMatricesByRowsWithRealAndComplexEntries) {
  const Circuit circuit = parse(R"({"num_qubits": 1, "ops": [
      {"gate": "unitary", "qubits": [0], "matrix": [[0.6, 0.8], [[0, 0.8], [0, -0.6]]]},
      {"gate": "diagonal", "qubits": [0], "entries": [-1, [0, 1]]}]})",
                                "text");
  EXPECT_LT(distance(reference_state(circuit), {-0.6, -0.8}), 1e-15);
}

TEST(Json, ReadsAFileHoweverItWasSaved) {
  const std::string clean = to_json(Circuit(2, 3)
                                        .append("h", {0})
                                        .append({"x", {1}, {}, {0}, {0}})
                                        .append("cx", {0, 1})
                                        .measure({1}, {0}));
  const std::string ops = R"("ops": [{"qubits": [0.0], "gate": "H", "params": null},
      {"control_values": [false], "controls": [0], "gate": "x", "qubits": [1e0], "params": []},
      {"gate": "CNOT", "qubits": [0, 1]}, {"clbits": [0], "gate": "Measure", "qubits": [1]}])";
  for (const std::string& text :
       {"\xEF\xBB\xBF{\r\n\t\"num_qubits\": 2.0, \"num_clbits\": 3,\r\n" + ops + "}\r\n",
        "{" + ops + R"(, "num_clbits": 3, "num_qubits": 2, "version": 1})",
        R"({"num_qubits": 2, )" + ops + R"(, "num_clbits": 3})",
        R"({"$schema": "s", "parameters": {}, "num_clbits": 3, )" + ops +
            R"(, "num_qubits": 2})"}) {
    EXPECT_EQ(to_json(parse(text, "text")), clean) << text;
  }
}

TEST(Json, PointsAtTheFaultInAnOp) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"(  {"gate": "h", "qubits": [2]})", "f.json:2:3: ops[1] (h): qubit 2 is out of range"},
      {R"({"gate": "h", "qbits": [0]})",
       R"(:2:15: ops[1] (h): unknown key "qbits"; did you mean "qubits"?)"},
      {R"({"gate": "cx", "qubits": [0,1.5]})",
       R"(:2:29: ops[1] (cx): "qubits" must be a list of whole)"},
      {R"({"gate": "é", "qubits": 0})", ":2:25: "},
      {R"({"gate": "h", "qubits": [4294967296]})", "4294967296 is out of range"},
      {R"({"gate": "h", "qubits": [[0]]})", "found a nested list"},
      {R"({"gate": "h", "qubits": [true]})", "found true"},
      {R"({"gate": "h", "qubits": [null]})", "found null"},
      {R"({"gate": "h", "qubits": {}})", "found an object"},
      {R"({"gate": "h", "qubits": [0], "gate": "x"})", R"(the key "gate" appears twice)"},
      {R"({"gate": "h", "qubits": [0], "clbits": [0]})", R"("assign" take "clbits")"},
      {R"({"qubits": [0]})", R"(:2:1: ops[1]: the key "gate" is missing)"},
      {R"({"gate": 3})", R"("gate" must be a name)"},
      {R"("h")", R"("ops" must be a list of objects)"},
      {R"({"gate": "rx", "params": [NaN]})", ":2:27: ops[1] (rx): found NaN"},
      {R"({"gate": "rx", "params": [1e999]})", "(rx): broken JSON: a number is too large"},
      {R"({"gate": "measure", "qubits": [0], "clbits": [0], "controls": [1]})",
       R"(takes no "controls")"},
      {R"({"gate": "barrier", "params": [1]})", R"(takes no "params")"},
      {R"({"gate": "unitary", "matrix": [[1, 0, 0, 1]]})", "must be square, but has 1 row of 4"},
      {R"({"gate": "unitary", "matrix": [[1, 0], [0]]})", "row 1 of the matrix has 1 number"},
      {R"({"gate": "unitary", "matrix": [1, 0, 0, 1]})", "must be a list of rows"},
      {R"({"gate": "diagonal", "entries": [[1, 0, 0], 1]})", "found a list of 3 numbers"},
  };
  for (const auto& [op, expected] : cases) EXPECT_THAT(op_fault(op), HasSubstr(expected));
}

TEST(Json, PointsAtTheFaultInTheWhole) {
  using namespace std::string_literals;
  const std::vector<std::pair<std::string, std::string>> cases{
      {" \n", "f.json: is empty"},
      {"\xFF\xFE{", "save it as UTF-8"},
      {"[]", ":1:1: a circuit must be an object"},
      {"3", "a circuit must be an object"},
      {R"("h")", "a circuit must be an object"},
      {"// A Bell pair\n{}", "comments are not allowed"},
      {"{'ops': []}", ":1:2: broken JSON: a string needs double quotes"},
      {R"({"ops": []})", R"(the key "num_qubits" is missing)"},
      {R"({"num_qubits": 1})", R"(the key "ops" is missing)"},
      {R"({"num_qubit": 1})", R"(did you mean "num_qubits"?)"},
      {R"({"num_qubits": 0})", ":1:16: num_qubits is 0"},
      {R"({"num_qubits": "2"})", R"(found the string "2")"},
      {R"({"version": 2})", "version is 2"},
      {R"({"parameters": {"t": "1"}})", R"(the type of "t" is "1")"},
      {R"({"parameters": {"t": true}})", R"("parameters" must be an object such as)"},
      {R"({"parameters": {"t": 1, "t": 2}})", "appears twice"},
      {R"({"registers": {"c": [1]}})", "found a list of 1 number"},
      {R"({"variables": {"n": "int[65]"}})", "with n from 1 to 64"},
      {R"({"num_qubits": 1, "num_clbits": 2, "registers": {"c": [1, 2]}, "ops": []})",
       "must lie within 2 classical bits"},
      {R"({"num_qubits": 1, "ops": [], "ops": []})", "appears twice"},
      {R"({"num_qubits": 1, "ops": [], })", ":1:28: broken JSON: remove this trailing comma"},
      {R"({"num_qubits": 1 "ops": []})", "broken JSON: unexpected string literal"},
      {R"({"num_qubits": 1, "ops": []} {})", ":1:30: broken JSON"},
      {"{\"num_qubits\": 1, \"ops\": []}\0"s, ":1:29: broken JSON"},
      {R"({"ops": [{"gate": "x", "qubits": [1]}], "num_qubits": 1})", ":1:10: ops[0] (x): qubit 1"},
      {R"({"ops": )" + std::string(1'000'000, '['), ":1:10: "},
  };
  for (const auto& [text, expected] : cases) EXPECT_THAT(fault(text), HasSubstr(expected));
}

TEST(Json, AnyCutOrChangedByteIsReadOrRefusedWithAPlace) {
  const std::string text = read_file(source_path("circuits/examples/custom_gates.json"));
  for (std::size_t at = 1; at < text.rfind('}'); ++at) {
    ASSERT_THAT(fault(text.substr(0, at)), StartsWith("f.json:"));
    for (const char byte : std::string_view("[]{}\",0-\xFF")) {
      std::string changed = text;
      changed[at] = byte;
      ASSERT_THAT(fault(changed), testing::AnyOf("(accepted)", StartsWith("f.json:")));
    }
  }
}

TEST(Load, ReadsFilesAndStreamsOrSaysWhyNot) {
  const ScratchFolder folder;
  const auto path = folder.path() / "c.json";
  EXPECT_EQ(refusal([&] { load(path); }),
            path.string() + ": cannot be read: No such file or directory");
  EXPECT_THAT(refusal([&] { load(folder.path()); }), HasSubstr("Is a directory"));

  const std::string text = to_json(random_circuit(5, 2000, 1));
  std::ofstream(path) << text;
  std::istringstream stream(text);
  EXPECT_TRUE(to_json(load(path)) == text);
  EXPECT_TRUE(to_json(load(stream, "-")) == text);

  std::filesystem::resize_file(path, kMaxCircuitBytes + 1);  // A hole, which takes no disk.
  EXPECT_THAT(refusal([&] { load(path); }), HasSubstr("limit of 2 GiB"));
}

}  // namespace
}  // namespace qstride::test
