#include "circuits/formats/cirq/survey.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "circuits/formats/cirq/values.h"
#include "gates/spelling.h"

namespace qstride::formats::cirq {
namespace {

bool is_qubit(std::string_view type) { return type.ends_with("Qubit") || type.ends_with("Qid"); }

// Cirq pads each run of digits to eight, so that q2 comes before q10, and appends its length.
std::string sort_key(std::string_view name) {
  constexpr std::string_view kDigits = "0123456789";
  std::string key;
  while (!name.empty()) {
    const std::size_t digits = std::min(name.find_first_not_of(kDigits), name.size());
    const std::string_view run = name.substr(0, digits > 0 ? digits : name.find_first_of(kDigits));
    if (digits > 0 && digits < 8) key.append(8 - digits, '0');
    key += run;
    if (digits > 0) key += ':' + std::to_string(digits);
    name.remove_prefix(run.size());
  }
  return key;
}

}  // namespace

Qubit qubit_of(const Json& value) {
  const std::string_view type = type_of(value);
  if (value.number_or("dimension", 2) != 2) value.fail("qudits are not supported, only qubits");
  const auto place = [&](const char* key) { return value[key].integer(-kExact, kExact); };
  if (type == "GridQubit" || type == "GridQid") return {'G', {}, place("row"), place("col")};
  if (type == "LineQubit" || type == "LineQid") return {'L', {}, place("x")};
  if (type == "NamedQubit" || type == "NamedQid") return {'N', sort_key(value["name"].string())};
  if (type == "NoIdentifierQubit") return {'O'};
  if (type == "_QubitAsQid") return qubit_of(value["qubit"]);
  refuse_type(value, "qubit");
}

std::map<Qubit, Qubit> qubit_map_of(const Json& op) {
  std::map<Qubit, Qubit> map;
  for (const Json& pair : op["qubit_map"].list()) {
    map[qubit_of(pair.list(2)[0])] = qubit_of(pair.list(2)[1]);
  }
  return map;
}

std::int64_t repetitions_of(const Json& op) {
  const Json& count = op["repetitions"];
  if (count.is(Json::Type::kObject)) count.fail("symbolic repetitions are not supported");
  return count.integer(-kMaxExpandedValues, kMaxExpandedValues);
}

Survey::Survey(const Json& root) {
  const Json* top = root.is(Json::Type::kList) ? &root.only_circuit() : &root;
  index(*top);
  if (type_of(*top) == "_ContextualSerialization" && !(*top)["object_dag"].list().empty()) {
    top = &(*top)["object_dag"].list().back();
  }
  circuit_ = &resolve(*top);
  extent_of(*circuit_, 0);
}

void Survey::index(const Json& value) {
  const std::string_view type = type_of(value);
  if (type == "VAL") shared_[value["key"].number()] = &value["val"];
  if (type == "_SerializedContext") shared_[value["key"].number()] = &value["obj"];
  for (const Json& child : value.children()) index(child);
}

const Json& Survey::resolve(const Json& circuit) const {
  const Json* found = &circuit;
  if (const auto type = type_of(circuit);
      type == "VAL" || type == "REF" || type == "_SerializedKey") {
    const auto entry = shared_.find(circuit["key"].number());
    if (entry == shared_.end()) circuit.fail("the file defines no sub-circuit with this key");
    found = entry->second;
  }
  if (type_of(*found) != "Circuit" && type_of(*found) != "FrozenCircuit") {
    refuse_type(*found, "circuit");
  }
  return *found;
}

const Survey::Extent& Survey::extent_of(const Json& circuit, int depth) {
  if (const auto known = extents_.find(&circuit); known != extents_.end()) return known->second;
  Extent extent;
  measure(circuit["moments"], extent, depth);
  return extents_[&circuit] = std::move(extent);
}

void Survey::measure(const Json& value, Extent& extent, int depth) {
  const std::string_view type = type_of(value);
  if (depth > static_cast<int>(kMaxJsonDepth) * 2) {
    value.fail("sub-circuits are nested too deeply, or one holds itself");
  }
  ++extent.values;
  if (is_qubit(type)) {
    extent.qubits.insert(qubit_of(value));
  } else if (type == "CircuitOperation") {
    const Extent& inner = extent_of(resolve(value["circuit"]), depth + 1);
    const std::map<Qubit, Qubit> map = qubit_map_of(value);
    for (const Qubit& qubit : inner.qubits) {
      extent.qubits.insert(map.contains(qubit) ? map.at(qubit) : qubit);
    }
    Extent maps;
    for (const char* key : {"qubit_map", "measurement_key_map", "param_resolver"}) {
      measure(value[key], maps, depth + 1);
    }
    extent.values += maps.values + inner.values * std::abs(repetitions_of(value));
    mapped_qubits_ += inner.qubits.size();
  } else {
    for (const Json& child : value.children()) {
      if (child.key() != "tags") measure(child, extent, depth + 1);
    }
  }
  if (extent.values > kMaxExpandedValues || mapped_qubits_ > kMaxJsonValues) {
    value.fail("sub-circuits expand beyond the limit of " +
               count_of(kMaxExpandedValues, "JSON value"));
  }
}

}  // namespace qstride::formats::cirq
