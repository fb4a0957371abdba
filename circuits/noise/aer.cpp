// Reads what Aer's NoiseModel.to_dict gives: errors that are mixtures of small circuits.
#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>

#include "circuits/noise/mixture.h"
#include "circuits/noise/readers.h"
#include "circuits/rules.h"
#include "gates/spelling.h"
#include "gates/unitary.h"

namespace qstride::noise {
namespace {

Action action_of(const GateSpec& spec) {
  Circuit circuit(kMaxCircuitQubits);
  Action action;
  describe(std::get<GateOp>(circuit.append(spec).ops()[0]), action);
  if (action.kind == Action::Kind::kPauli)
    throw InputError("an error cannot hold " + quote(spec.gate));
  return action;
}

// Each is a mixture's step, for as many errors as use it.
class Instructions {
 public:
  const Step* operator()(const Json& instruction) {
    std::string key;
    for (const char* part : {"name", "qubits", "params"}) {
      if (const Json* value = instruction.find(part)) append_key(*value, key);
    }
    const auto [entry, is_new] = steps_.try_emplace(std::move(key));
    if (is_new) instruction.locate([&, &step = entry->second] { step = read(instruction); });
    return &entry->second;
  }

 private:
  static void append_key(const Json& value, std::string& key) {
    if (value.is(Json::Type::kString)) key += value.string();
    if (value.is(Json::Type::kNumber)) key += to_string(value.number());
    key += '[';
    for (const Json& child : value.children()) append_key(child, key);
    key += ']';
  }

  static Step read(const Json& instruction) {
    const std::string& name = instruction["name"].string();
    const std::vector<int> qubits = qubits_in(instruction["qubits"]);
    check_indices("qubit", kMaxCircuitQubits, qubits);
    if (instruction.find("condition") != nullptr)
      throw InputError("an error cannot hold a condition");
    const Json* params = instruction.find("params");
    const std::span<const Json> values =
        params != nullptr ? params->list() : std::span<const Json>{};
    if (name == "pauli") {  // The last letter is that of the first qubit.
      const std::string& letters = instruction["params"].list(1)[0].string();
      instruction["qubits"].list(letters.size());
      if (letters.find_first_not_of("IXYZ") != std::string::npos) {
        throw InputError("the Pauli string " + quote(letters) + " may hold only I, X, Y and Z");
      }
      std::vector<Action> product;
      for (std::size_t i = 0; i < qubits.size(); ++i) {
        const char letter = letters[letters.size() - 1 - i];
        if (letter != 'I') product.push_back(action_of({{letter}, {qubits[i]}}));
      }
      return {product};
    }
    if (name == "kraus" || name == "reset") {
      ChannelSpec spec{"kraus", qubits};
      if (name == "reset") spec.matrices = {{1, 0, 0, 0}, {0, 1, 0, 0}};
      for (const Json& rows : values) spec.matrices.push_back(matrix_in(rows));
      const auto channel = make_channel(std::move(spec));
      Step step;
      for (const auto& matrix : channel->arguments().matrices) {
        step.push_back({{Action::Kind::kMatrix, qubits, {}, matrix, {}}});
      }
      return step;
    }
    GateSpec spec{std::string(find_gate(name).name), qubits};
    if (spec.gate == "unitary") {
      spec.matrix = matrix_in(instruction["params"].list(1)[0]);
    } else {
      for (const Json& angle : values) spec.params.push_back(angle.number());
    }
    const Action action = action_of(spec);
    return name == "id" ? Step{{}} : Step{{action}};
  }

  std::map<std::string, Step> steps_;
};

std::vector<GateError> quantum_errors(const Json& error, Instructions& instructions) {
  const bool has_rates = error["type"].string() == "plerror";
  const std::span<const Json> circuits = error["instructions"].list();
  const Json& weights = error[has_rates ? "rates" : "probabilities"];
  Mixture mixture;
  double sum = 0;
  for (const Json& weight : weights.list(circuits.size())) {
    if (weight.number() < 0) weight.fail("a probability or a rate must not be negative");
    std::vector<const Step*> steps;
    for (const Json& each : circuits[mixture.size()].list()) steps.push_back(instructions(each));
    mixture.push_back({weight.number(), std::move(steps)});
    sum += weight.number();
  }
  std::vector<GateError> errors;
  if (has_rates) {  // Of Paulis that strike independently.
    for (const auto& [rate, steps] : mixture) {
      const double p = -std::expm1(-2 * rate) / 2;
      append_channels({{1 - p, {}}, {p, steps}}, errors);
    }
    return errors;
  }
  if (std::abs(sum - 1) > kUnitaryTolerance) {
    weights.fail("the probabilities sum to " + to_string(sum) + ", but must sum to 1");
  }
  for (Term& term : mixture) term.probability /= sum;
  append_channels(std::move(mixture), errors);
  return errors;
}

void add_error(const Json& error, Instructions& instructions, NoiseModel& model) {
  constexpr std::array<std::string_view, 3> kTypes{"qerror", "plerror", "roerror"};
  constexpr std::array<std::string_view, 7> kKeys{
      "type", "id", "operations", "gate_qubits", "instructions", "probabilities", "rates"};
  const std::string& type = error["type"].string();
  if (std::ranges::count(kTypes, type) == 0) error["type"].fail(unknown_name("type", type, kTypes));
  for (const Json& member : error.members()) {
    if (member.key() == "noise_qubits")
      member.fail("errors on qubits outside the gate are not supported");
    if (std::ranges::count(kKeys, member.key()) == 0)
      member.fail(unknown_name("key", member.key(), kKeys));
  }
  std::vector<std::vector<int>> places;
  if (const Json* lists = error.find("gate_qubits")) {
    for (const Json& list : lists->list()) places.push_back(qubits_in(list));
  }
  if (places.empty()) places.emplace_back();
  if (type == "roerror") {
    const auto matrix = readout_error_in(error["probabilities"]);
    for (const std::vector<int>& qubits : places) model.add_readout({matrix, qubits});
    return;
  }
  const std::vector<GateError> errors = quantum_errors(error, instructions);
  for (const std::vector<int>& qubits : places)
    model.add({names_in(error["operations"]), qubits, errors});
}

}  // namespace

NoiseModel from_aer(const Json& root) {
  NoiseModel model;
  Instructions instructions;
  for (const Json& error : root["errors"].list()) {
    error.locate([&] { add_error(error, instructions, model); });
  }
  return model;
}

}  // namespace qstride::noise
