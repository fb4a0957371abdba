// Which gate a name stands for: the program's own, or a row of the table.
#include <algorithm>
#include <utility>

#include "circuits/formats/qasm/lowering.h"
#include "circuits/rules.h"

namespace qstride::qasm {
namespace {

using enum Syntax;

// Null unless the table has a gate of that name that takes only angles and qubits.
const Gate* row_named(std::string_view name) {
  const Gate* row = gate_or_null(name);
  return row != nullptr && row->fill != nullptr ? row : nullptr;
}

// Qiskit's exporter declares one such for each further length of delay.
bool is_numbered_delay(std::string_view name) {
  constexpr std::string_view kStart = "delay_";
  return name.starts_with(kStart) &&
         name.find_first_not_of("0123456789", kStart.size()) == std::string_view::npos;
}

GateDefinition definition_of(const Gate& row) {
  return {row.params.size(), static_cast<std::size_t>(row.num_qubits()), &row};
}

// How often a loop or a modified call runs its body, as far as its own text tells.
double least_repeats(const Node& node) {
  if (node.kind == kFor) {
    const Node& over = node.second();
    if (over.kind == kList) return static_cast<double>(over.size());
    const bool is_plain = over.kind == kRange && over.first->kind == kNumber &&
                          over.second().is_empty() && over.last->kind == kNumber;
    return is_plain ? std::max(over.last->value.real() - over.first->value.real() + 1, 0.0) : 0;
  }
  const Node* outermost = node.first;
  const bool repeats = outermost != nullptr && outermost->kind == kModifier &&
                       outermost->word == Word::kPow && outermost->first->kind == kNumber &&
                       !outermost->first->value.is_real();
  return repeats ? std::max(outermost->first->value.real(), 1.0) : 1;
}

}  // namespace

const GateDefinition& Lowering::gate_named(const Node& call) {
  if (call.gate != nullptr) return *call.gate;
  Name& name = *call.name;
  if (name.subroutine != nullptr) {
    call.fail(quote(name.text) + " is a subroutine, not a gate; its arguments go in parentheses");
  }
  if (name.gate == nullptr) {
    const Gate* row = row_named(name.text);
    if (row == nullptr) refuse_gate(call);
    name.gate = &gates_.emplace_back(definition_of(*row));
  }
  return *name.gate;
}

void Lowering::refuse_gate(const Node& call) const {
  std::vector<std::string_view> names{"measure", "reset", "barrier", "qreg", "creg", "qubit"};
  for (const GateDefinition& gate : gates_) {
    if (gate.definition != nullptr) names.push_back(gate.definition->name->text);
  }
  for (const Gate& row : gate_table()) {
    if (row.fill != nullptr) names.push_back(row.name);
  }
  call.fail(unknown_name("gate", call.name->text, names));
}

void Lowering::check_call(const Node& call, const GateDefinition& gate, std::size_t operands,
                          std::size_t controls) {
  const auto check = [&](std::size_t wanted, std::size_t given, std::string_view noun) {
    if (wanted == given) return;
    call.fail(quote(call.name->text) + " takes " + count_of(wanted, noun) +
              (controls > 0 && noun == "qubit" ? " with its controls" : "") + ", but got " +
              std::to_string(given));
  };
  check(gate.num_angles, call.count, "parameter");
  check(gate.num_qubits + controls, operands, "qubit");
}

void Lowering::define_gate(Node& definition) {
  Name& name = *definition.name;
  if (name.is_own_gate || name.subroutine != nullptr) {
    definition.fail(quote(name.text) + " is already defined");
  }
  GateDefinition gate{definition.first->size(), definition.second().size(), nullptr, &definition};
  const Scopes::Mark outer = scopes_.open(true);
  for (const Node& angle : *definition.first) scopes_.bind(*angle.name, {});
  for (const Node& qubit : definition.second()) scopes_.bind(*qubit.name, {Entity::Kind::kQubit});
  constexpr double kFarBeyond = 1e30;  // Keeps the products of the estimate finite.
  gate.least_steps = std::min(kFarBeyond, 1 + check_gate_body(*definition.last));
  scopes_.close(outer);
  if (definition.last->is_empty()) {
    const Gate* row = row_named(name.text);
    if (row != nullptr && row->params.size() == gate.num_angles &&
        std::cmp_equal(row->num_qubits(), gate.num_qubits)) {
      gate = definition_of(*row);
    }
    if (name.word == Word::kDelay || is_numbered_delay(name.text)) {
      gate.definition = nullptr;
      gate.is_delay = gate.num_angles == 1;
    }
  }
  if (is_name(name.text)) gate.label = name.text;
  name.gate = &gates_.emplace_back(gate);
  name.is_own_gate = true;
}

// Ties each call to the gate that its name means now, which rules out recursion. Returns the least
// number of steps that running the node takes.
double Lowering::check_gate_body(Node& node) {
  const bool declares = node.kind == kFor || node.kind == kBlock;
  if (node.kind == kMeasure || (node.kind > kGateCall && !declares && node.kind != kReset &&
                                node.kind != kBarrier && node.kind != kDelay)) {
    node.fail(
        R"(a gate may hold only gates, resets, barriers and "for" loops; write this as a "def")");
  }
  if (node.kind == kPhysical) node.fail("a gate may act only on its own qubits");
  if (node.kind == kName || node.kind == kElement) {
    const Entity& entity = look_up(node);
    if (entity.is_quantum() && node.name->binding->scope <= Scopes::kGlobal) {
      node.fail("a gate may act only on its own qubits");
    }
    if (entity.is_quantum() && node.kind == kElement) node.fail("a single qubit takes no index");
  }
  const Scopes::Mark outer = scopes_.open();
  if (node.kind == kFor) scopes_.bind(*node.name, {});
  double steps = 0;
  for (Node& child : node) {
    if (node.kind != kDelay || &child != node.first) steps += check_gate_body(child);
  }
  scopes_.close(outer);
  if (node.kind != kGateCall) return node.kind == kFor ? 1 + least_repeats(node) * steps : steps;

  node.gate = &gate_named(node);
  const bool is_plain = node.first == nullptr || node.first->kind != kModifier;
  if (is_plain) check_call(node, *node.gate, node.size() - node.count, 0);
  return least_repeats(node) * node.gate->least_steps;
}

}  // namespace qstride::qasm
