// Keeps the schema, the manual and the examples in step with the code. After a change to the gate
// table, run this program with QSTRIDE_UPDATE_DOCUMENTS=1 to rewrite the parts made from it.
#include <cstdlib>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include "circuits/formats/json_keys.h"
#include "circuits/load.h"
#include "circuits/noise/load.h"
#include "gates/spelling.h"
#include "tests/support/files.h"
#include "tests/support/reference.h"
#include "tests/support/refusal.h"

namespace qstride::test {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kSchema = "circuits/circuit.schema.json";
constexpr const char* kManual = "docs/circuits.md";

// The file must hold `made` between the first `open` and the next `close`.
void expect_section(const char* file, const std::string& open, const std::string& close,
                    const std::string& made) {
  std::string text = read_file(source_path(file));
  ASSERT_THAT(text, HasSubstr(open));
  const std::size_t start = text.find(open) + open.size();
  const std::size_t length = text.find(close, start) - start;
  if (std::getenv("QSTRIDE_UPDATE_DOCUMENTS") != nullptr) {
    std::ofstream(source_path(file)) << text.replace(start, length, made);
  } else {
    EXPECT_EQ(text.substr(start, length), made)
        << "set QSTRIDE_UPDATE_DOCUMENTS=1 to rewrite " << file;
  }
}

std::string payload_key(const Gate& gate) {
  return std::array{"", "pauli", "matrix", "entries"}.at(static_cast<int>(gate.payload));
}

// What the schema asks of an op that names `gate`, but for the name itself.
Json schema_rule(const Gate& gate) {
  Json rule;
  const auto list = [&](const char* key, std::size_t least, std::size_t most) {
    rule["properties"][key] = {{"minItems", least}, {"maxItems", most}};
    if (least > 0) rule["required"].push_back(key);
  };
  if (gate.payload == Gate::Payload::kNone) {
    list("qubits", gate.num_qubits(), gate.num_qubits());
  } else {
    list("qubits", 1, gate.payload == Gate::Payload::kPauli ? kMaxCircuitQubits : kMaxMatrixQubits);
    rule["required"].push_back(payload_key(gate));
  }
  list("params", gate.params.size(), gate.params.size());
  for (const char* key : {"pauli", "matrix", "entries"}) {
    if (key != payload_key(gate)) rule["properties"][key] = false;
  }
  return rule;
}

TEST(Documents, TheSchemaHasARuleForEveryGate) {
  std::map<std::string, Json> names_by_rule;
  Json all_names;
  for (const Gate& gate : gate_table()) {
    names_by_rule[schema_rule(gate).dump()].push_back(gate.name);
    all_names.push_back(gate.name);
  }
  std::string rules;
  for (const auto& [rule, names] : names_by_rule) {
    rules += R"(        {"if": {"properties":{"gate":{"enum":)" + names.dump() + "}}},\n";
    rules += R"(         "then": )" + rule + "},\n";
  }
  rules += R"(        {"properties":{"gate":{"enum":)" + all_names.dump() + "}}}";
  expect_section(kSchema, "\"gate\": {\n      \"allOf\": [\n", "\n      ]", rules);
}

TEST(Documents, TheSchemaAndTheManualHaveEveryKeyAndLimit) {
  const Json schema = Json::parse(read_file(source_path(kSchema)));
  const std::string manual = read_file(source_path(kManual));
  const auto check = [&](const Json& object, std::span<const formats::JsonKey> keys) {
    EXPECT_EQ(object.at("properties").size(), keys.size());
    for (const formats::JsonKey& key : keys) {
      const std::string name(key.name);
      EXPECT_TRUE(object.at("properties").contains(name)) << name;
      EXPECT_NE(manual.find("| `" + name + "` |"), std::string::npos) << name;
    }
  };
  check(schema, formats::kCircuitKeys);
  check(schema.at("$defs").at("op"), formats::kOpKeys);
  EXPECT_EQ(schema.at("properties").at("num_qubits").at("maximum"), kMaxCircuitQubits);
  EXPECT_EQ(schema.at("properties").at("num_clbits").at("maximum"), kMaxClbits);
}

TEST(Documents, TheManualListsEveryGate) {
  std::string rows;
  for (const Gate& gate : gate_table()) {
    const std::string key = payload_key(gate);
    std::string width = std::to_string(gate.num_qubits());
    if (!key.empty()) width = key == "pauli" ? "any" : "1 to " + std::to_string(kMaxMatrixQubits);
    rows += "| `" + std::string(gate.name) + "` | " + width + " | " + join(gate.params) + " | ";
    rows += std::string(gate.summary) + (key.empty() ? "" : ", given in `" + key + "`");
    rows += " | " + join(gate.aliases) + " |\n";
  }
  expect_section(kManual, "| Also spelled |\n|---|---|---|---|---|\n", "\n## ", rows);
}

TEST(Documents, TheManualAndTheSchemaListEveryChannel) {
  std::string rows;
  Json names;
  for (const ChannelType& channel : channel_table()) {
    const std::string width =
        channel.max_qubits == 1 ? "" : " to " + std::to_string(channel.max_qubits);
    rows += "| `" + std::string(channel.name) + "` | 1" + width + " | " + join(channel.params);
    rows += " | " + std::string(channel.summary) + " |\n";
    names.push_back(channel.name);
  }
  expect_section(kManual, "| Parameters | Effect |\n|---|---|---|---|\n", "\n## ", rows);
  for (const char* schema : {kSchema, "circuits/noise.schema.json"}) {
    expect_section(schema, R"("channel_name": {"enum": )", "}", names.dump());
  }
}

TEST(Documents, TheNoiseModelOfTheManualLoads) {
  const std::string manual = read_file(source_path("docs/noise.md"));
  const std::size_t at =
      manual.find('\n', manual.find("```json", manual.find("### qstride's JSON")));
  EXPECT_EQ(parse_noise(manual.substr(at, manual.find("```", at) - at), "noise.md").rules().size(),
            2);
}

TEST(Documents, TheExamplesLoad) {
  std::map<std::string, Circuit> examples;
  for (const auto& file : std::filesystem::directory_iterator(source_path("circuits/examples"))) {
    examples.emplace(file.path().stem(), load(file.path()));
  }
  EXPECT_NEAR(std::norm(reference_state(examples.at("bell"))[3]), 0.5, 1e-14);
  EXPECT_NEAR(std::norm(reference_state(examples.at("grover"))[0b101]), 121.0 / 128, 1e-14);

  const std::string manual = read_file(source_path(kManual));
  for (std::size_t at = manual.find("```json"); at < manual.size();
       at = manual.find("```json", at)) {
    at = manual.find('\n', at);
    EXPECT_GT(parse(manual.substr(at, manual.find("```", at) - at), kManual).num_gates(), 0);
  }
}

}  // namespace
}  // namespace qstride::test
