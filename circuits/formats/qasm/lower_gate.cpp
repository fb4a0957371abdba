// Gate calls: their modifiers, their broadcast over registers, and their expansion.
#include <algorithm>
#include <cmath>
#include <utility>

#include "circuits/formats/qasm/lowering.h"
#include "circuits/rules.h"

namespace qstride::qasm {
namespace {

using enum Syntax;

constexpr int kStepsOfACapturedGate = 8;  // For its memory.

bool is_whole(double number) { return number == std::trunc(number); }

}  // namespace

Lowering::Modifiers Lowering::modifiers_of(const Node*& child) {
  Modifiers modifiers;
  for (; child != nullptr && child->kind == kModifier; child = child->next) {
    const Node& argument = *child->first;
    if (child->word == Word::kInv || child->word == Word::kPow) {
      modifiers.exponents.push_back(child->word == Word::kInv ? -1 : exponent(argument));
    } else {
      const int count = argument.is_empty() ? 1 : size_of(argument, 1, kMaxCircuitQubits);
      modifiers.controls.resize(modifiers.controls.size() + count, child->word == Word::kCtrl);
    }
    spend(1 + modifiers.controls.size());
  }
  std::ranges::reverse(modifiers.exponents);
  return modifiers;
}

void Lowering::gate_call(const Node& call) {
  if (call.gate == nullptr && call.name->subroutine != nullptr &&
      std::cmp_equal(call.size(), call.count)) {
    this->call(call);
    return;
  }
  const GateDefinition& gate = gate_named(call);
  const Arguments given{angles_.size(), qubits_.size()};
  const std::size_t first_extent = extents_.size();
  const Node* child = call.first;
  const bool is_modified = child != nullptr && child->kind == kModifier;
  const Modifiers modifiers = is_modified ? modifiers_of(child) : Modifiers{};
  for (int i = 0; i < call.count; ++i, child = child->next) {
    spend(1);
    Expression angle =
        child->kind == kNumber ? child->value : evaluate(*child, Use::kAngle).number();
    angles_.push_back(std::move(angle));
  }
  bool all_single = true;
  for (; child != nullptr; child = child->next) {
    const std::size_t start = qubits_.size();
    push_qubits(*child);
    extents_.push_back(qubits_.size() - start);
    all_single &= extents_.back() == 1;
  }
  spend(extents_.size() - first_extent);
  check_call(call, gate, extents_.size() - first_extent, modifiers.controls.size());
  if (!all_single) {
    broadcast(gate, given, modifiers, {extents_.begin() + first_extent, extents_.end()});
  } else if (is_modified) {
    apply_modified(gate, given, modifiers);
  } else {
    apply(gate, given);
  }
  angles_.resize(given.angles);
  qubits_.resize(given.qubits);
  extents_.resize(first_extent);
}

void Lowering::broadcast(const GateDefinition& gate, Arguments given, const Modifiers& modifiers,
                         const std::vector<std::size_t>& sizes) {
  const std::size_t count = *std::ranges::find_if(sizes, [](std::size_t n) { return n != 1; });
  for (const std::size_t size : sizes) {
    if (size == 1 || size == count) continue;
    throw InputError("the registers of one gate must be of one size, but have " +
                     std::to_string(count) + " and " + count_of(size, "qubit"));
  }
  foresee(gate.least_steps * count);
  const std::size_t end = qubits_.size();
  for (std::size_t i = 0; i < count; ++i) {
    std::size_t start = given.qubits;
    for (const std::size_t size : sizes) {
      qubits_.push_back(qubits_[start + (size == 1 ? 0 : i)]);
      start += size;
    }
    apply_modified(gate, {given.angles, end}, modifiers);
    qubits_.resize(end);
  }
}

void Lowering::apply_modified(const GateDefinition& gate, Arguments given,
                              const Modifiers& modifiers) {
  spend(qubits_.size() - given.qubits + modifiers.exponents.size());
  check_indices("qubit", kMaxCircuitQubits, std::span(qubits_).subspan(given.qubits));
  const std::size_t outer_controls = controls_.size();
  for (const bool value : modifiers.controls) controls_.push_back({qubits_[given.qubits++], value});
  if (modifiers.exponents.empty()) {
    apply(gate, given);
  } else {
    apply_power(gate, given, modifiers.exponents);
  }
  controls_.resize(outer_controls);
}

void Lowering::apply(const GateDefinition& gate, Arguments given) {
  const std::span<const int> qubits = std::span(qubits_).subspan(given.qubits);
  if (gate.row != nullptr) {
    spec_.qubits.assign(qubits.begin(), qubits.end());
    spec_.controls.clear();
    spec_.control_values.clear();
    return emit(*gate.row, spec_, std::span(angles_).subspan(given.angles));
  }
  if (gate.is_delay && captured_ == nullptr) {
    circuit_.delay(delay_in_ticks(angles_[given.angles], {qubits.begin(), qubits.end()}));
  }
  if (gate.definition == nullptr) return;
  const Node& definition = *gate.definition;
  if (definition.last->is_empty()) {
    throw InputError("the gate " + quote(definition.name->text) +
                     " is opaque, so it cannot be simulated; give it a body");
  }
  foresee(gate.least_steps);
  check_indices("qubit", kMaxCircuitQubits, qubits);
  const Scopes::Mark outer = scopes_.open(true);
  const std::size_t cells = storage_.mark();
  for (const Node& formal : *definition.first) {
    const Operand angle = Operand{{}, angles_[given.angles++]}.to(kFloatType);
    scopes_.bind(*formal.name, {.place = storage_.add_constant(angle)});
  }
  std::size_t next = given.qubits;
  for (const Node& formal : definition.second()) {
    scopes_.bind(*formal.name, {Entity::Kind::kQubit, {qubits_[next++]}});
  }
  const std::size_t first_op = circuit_.ops().size();
  ++gate_depth_;
  for (const Node& statement : *definition.last) execute(statement);
  --gate_depth_;
  if (captured_ == nullptr && controls_.empty() && !gate.label.empty()) {
    circuit_.label(gate.label, std::span(qubits_).subspan(given.qubits, gate.num_qubits),
                   circuit_.ops().size() - first_op);
  }
  storage_.release(cells);
  scopes_.close(outer);
}

void Lowering::apply_power(const GateDefinition& gate, Arguments given,
                           std::span<const double> exponents) {
  std::vector<AppliedGate> gates;
  std::vector<AppliedGate>* const outer_gates = std::exchange(captured_, &gates);
  std::vector<Control> outer_controls = std::exchange(controls_, {});
  apply(gate, given);
  controls_ = std::move(outer_controls);
  captured_ = outer_gates;
  if (gates.empty()) return;

  double repeats = 1;
  for (; !exponents.empty() && is_whole(exponents.back());
       exponents = exponents.first(exponents.size() - 1)) {
    repeats *= exponents.back();
  }
  if (!exponents.empty()) {
    if (gate.num_qubits > kMaxPowerQubits) {
      throw InputError("a fractional power acts on " + count_of(gate.num_qubits, "qubit") +
                       ", and the limit is " + std::to_string(kMaxPowerQubits));
    }
    const std::uint64_t size = std::uint64_t{1} << gate.num_qubits;
    spend(size * size * (gates.size() + size * exponents.size()));
    gates = {raise(gates, std::span(qubits_).subspan(given.qubits), exponents)};
  }
  if (repeats < 0) invert(gates);
  foresee(std::abs(repeats) * gates.size());
  for (std::uint64_t i = 0; i < std::abs(repeats); ++i) {
    for (const AppliedGate& each : gates) {
      GateSpec spec = each.spec;
      spend(1 + spec.matrix.size() + spec.controls.size());
      emit(*each.gate, spec, each.angles);
    }
  }
}

void Lowering::emit(const Gate& gate, GateSpec& spec, std::span<const Expression> angles) {
  spend(controls_.size());
  for (const Control& control : controls_) {
    spec.controls.push_back(control.qubit);
    spec.control_values.push_back(control.value ? 1 : 0);
  }
  spec.params.clear();
  for (const Expression& angle : angles) {
    if (angle.constant() != nullptr) spec.params.push_back(angle.constant()->real());
  }
  if (captured_ == nullptr && spec.params.size() == angles.size()) {
    circuit_.append_row(gate, spec);
    return;
  }
  spend(kStepsOfACapturedGate);
  for (const Expression& angle : angles) spend(angle.size());
  if (captured_ != nullptr) {
    captured_->push_back({&gate, spec, {angles.begin(), angles.end()}});
  } else {
    spec.gate = gate.name;
    circuit_.append_symbolic(spec, {angles.begin(), angles.end()});
  }
}

}  // namespace qstride::qasm
