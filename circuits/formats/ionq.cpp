// IonQ's JSON, in its QIS and native gate sets.
#include <algorithm>
#include <array>
#include <numbers>
#include <string>
#include <vector>

#include "circuits/formats/foreign.h"
#include "circuits/formats/json_tree.h"
#include "gates/spelling.h"

namespace qstride::formats {
namespace {

using Names = std::vector<std::string_view>;

constexpr double kTurn = 2 * std::numbers::pi;

struct Row {
  std::string_view name;
  std::string_view gate;
};

// clang-format off
constexpr auto kQisRows = std::to_array<Row>({
    {"x", "x"}, {"not", "x"}, {"cnot", "x"}, {"y", "y"}, {"z", "z"}, {"h", "h"}, {"s", "s"},
    {"si", "sdg"}, {"t", "t"}, {"ti", "tdg"}, {"v", "sx"}, {"vi", "sxdg"}, {"rx", "rx"},
    {"ry", "ry"}, {"rz", "rz"}, {"swap", "swap"}, {"xx", "rxx"}, {"yy", "ryy"}, {"zz", "rzz"},
});
// clang-format on

// A key that were skipped could be a mistyped control.
void check_keys(const Json& op, Names known) {
  known.insert(known.end(), {"gate", "target", "targets"});
  for (const Json& member : op.members()) {
    if (member.is(Json::Type::kNull) || std::ranges::count(known, member.key()) > 0) continue;
    member.fail(unknown_name("key", member.key(), known));
  }
}

// Those under `key` and under its plural, each a number or a list.
std::vector<int> qubits_of(const Json& op, const std::string& key) {
  std::vector<int> qubits;
  for (const Json* value : {op.find(key), op.find(key + 's')}) {
    if (value == nullptr) continue;
    for (const Json& qubit : value->is(Json::Type::kList) ? value->list() : std::span(value, 1)) {
      qubits.push_back(static_cast<int>(qubit.integer(0, kMaxCircuitQubits)));
    }
  }
  return qubits;
}

void add_qis(const Json& op, const std::string& name, Circuit& circuit) {
  const auto* row = std::ranges::find(kQisRows, name, &Row::name);
  if (row == kQisRows.end()) {
    Names names{"gpi", "gpi2", "ms", "nop"};
    for (const Row& each : kQisRows) names.push_back(each.name);
    op["gate"].fail(unknown_name("IonQ gate", name, names));
  }
  const Gate& gate = find_gate(row->gate);
  GateSpec spec{.qubits = qubits_of(op, "target"), .controls = qubits_of(op, "control")};
  Names keys{"control", "controls"};
  if (!gate.params.empty()) keys.emplace_back("rotation");
  check_keys(op, keys);
  if (!gate.params.empty()) spec.params = {op["rotation"].number()};
  if (name == "cnot" && spec.controls.empty()) op.fail(R"(a cnot needs a "control")");
  if (gate.num_targets > 1 || spec.qubits.empty()) {
    circuit.append_row(gate, spec);
    return;
  }
  if (spec.qubits.size() * spec.controls.size() > kMaxCircuitQubits) {
    op.fail("targets times controls are beyond the limit of " + std::to_string(kMaxCircuitQubits));
  }
  for (const int target : std::vector(spec.qubits)) {
    spec.qubits = {target};
    circuit.append_row(gate, spec);
  }
}

// Native gates give their angles in turns.
void add_gate(const Json& op, Circuit& circuit) {
  const std::string name = lower_case(op["gate"].string());
  const std::vector<int> targets = qubits_of(op, "target");
  if (name == "gpi" || name == "gpi2") {
    check_keys(op, {"phase"});
    const double axis = kTurn * op["phase"].number();
    circuit.append("r", targets, {name == "gpi" ? kTurn / 2 : kTurn / 4, axis});
    if (name == "gpi") circuit.append("gphase", {}, {kTurn / 4});
  } else if (name == "ms") {
    check_keys(op, {"phases", "angle"});
    const auto phases = op["phases"].list(2);
    const auto turn_axes = [&](double turn) {
      for (std::size_t i = 0; i < std::min(targets.size(), phases.size()); ++i) {
        circuit.append("rz", {targets[i]}, {turn * phases[i].number()});
      }
    };
    turn_axes(-kTurn);
    circuit.append("rxx", targets, {kTurn * op.number_or("angle", 0.25)});
    turn_axes(kTurn);
  } else if (name == "zz" && (op.find("angle") != nullptr || op.find("phase") != nullptr)) {
    const char* key = op.find("angle") != nullptr ? "angle" : "phase";
    check_keys(op, {key});
    circuit.append("rzz", targets, {kTurn * op[key].number()});
  } else if (name == "pauliexp") {
    op["gate"].fail(R"(IonQ's "pauliexp" is not supported; write it as rotations)");
  } else if (name != "nop") {
    add_qis(op, name, circuit);
  }
}

}  // namespace

Circuit from_ionq(const Source& source) {
  const Json root = Json::parse(source);
  const Json* body = root.is(Json::Type::kList) ? &root.only_circuit() : &root;
  for (const char* wrapper : {"input", "body"}) {
    if (const Json* inner = body->find(wrapper)) body = inner;
  }
  const Json* several = body->find("circuits");
  const Json& entry = several != nullptr ? several->only_circuit() : *body;
  const Json& width = (entry.find("qubits") != nullptr ? entry : *body)["qubits"];
  Circuit circuit(static_cast<int>(width.integer(1, kMaxCircuitQubits)));
  for (const Json& op : entry["circuit"].list()) op.locate([&] { add_gate(op, circuit); });
  return circuit;
}

}  // namespace qstride::formats
