#include "circuits/gate_op.h"

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>

#include "circuits/rules.h"
#include "gates/unitary.h"
#include "kernels/cpu/pages.h"

namespace qstride {
namespace {

// A narrower gate may be multiplied into others, and is quick to copy.
constexpr std::size_t kFewestLentQubits = 5;

bool is_open(const GateSpec& spec, std::size_t control) {
  return !spec.control_values.empty() && spec.control_values[control] == 0;
}

GateSpec canonical(const Gate& gate, const GateSpec& given) {
  GateSpec spec;
  kernels::cpu::reserve_more(spec.matrix, given.matrix.size());
  spec = given;
  spec.gate = gate.name;
  if (std::ranges::count(spec.control_values, 0) == 0) spec.control_values.clear();
  for (char& letter : spec.pauli) {
    if (letter >= 'a') letter = static_cast<char>(letter - 'a' + 'A');
  }
  if (!spec.matrix.empty()) make_unitary(spec.matrix);
  make_unit_modulus(spec.entries);
  return spec;
}

// All of an action but its payload and the controls that are not in the gate's name.
template <class Qubit>
void describe_row(const Gate& gate, std::span<const Qubit> qubits, std::span<const double> params,
                  Action& action) {
  action.kind = gate.kind;
  action.controls.clear();
  for (const Qubit qubit : qubits.first(gate.num_controls))
    action.controls.push_back({qubit, true});
  action.targets.assign(qubits.begin() + gate.num_controls, qubits.end());
  action.pauli = {};
  action.lent = {};
  action.angle = gate.kind == Action::Kind::kPauli ? params[0] : 0;
  if (gate.fill != nullptr) gate.fill(params, action.numbers);
}

}  // namespace

std::vector<int> controls_and_qubits(const GateSpec& spec) {
  std::vector<int> all = spec.controls;
  all.insert(all.end(), spec.qubits.begin(), spec.qubits.end());
  return all;
}

GateOp::GateOp(const Gate& gate, const GateSpec& spec) : form_(Packed{}) {
  check_arguments(gate, spec);
  auto& packed = std::get<Packed>(form_);
  if (gate.payload != Gate::Payload::kNone ||
      spec.qubits.size() + spec.controls.size() > packed.wires.size()) {
    form_ = Shared{&gate, std::make_shared<const GateSpec>(canonical(gate, spec))};
    return;
  }
  std::ranges::copy(spec.params, packed.params.begin());
  std::ranges::copy(spec.controls, std::ranges::copy(spec.qubits, packed.wires.begin()).out);
  packed.row = static_cast<std::uint8_t>(&gate - gate_table().data());
  packed.num_wires = static_cast<std::uint8_t>(spec.qubits.size() + spec.controls.size());
  packed.num_controls = static_cast<std::uint8_t>(spec.controls.size());
  for (std::size_t i = 0; i < spec.controls.size(); ++i) {
    if (is_open(spec, i)) packed.open |= 1U << i;
  }
}

const Gate& GateOp::gate() const {
  const auto* packed = std::get_if<Packed>(&form_);
  return packed != nullptr ? gate_table()[packed->row] : *std::get<Shared>(form_).gate;
}

GateSpec GateOp::spec() const {
  if (const auto* shared = std::get_if<Shared>(&form_)) return *shared->spec;
  const auto& packed = std::get<Packed>(form_);
  const Gate& row = gate();
  GateSpec spec{.gate = std::string(row.name)};
  spec.qubits.assign(packed.wires.begin(), packed.wires.begin() + row.num_qubits());
  spec.params.assign(packed.params.begin(), packed.params.begin() + row.params.size());
  for (int i = 0; i < packed.num_controls; ++i) {
    spec.controls.push_back(packed.wires[row.num_qubits() + i]);
    if (packed.open != 0) spec.control_values.push_back(1 - (packed.open >> i & 1));
  }
  return spec;
}

void describe(const GateOp& op, Action& action, bool may_lend) {
  const Gate& gate = op.gate();
  if (const auto* packed = std::get_if<GateOp::Packed>(&op.form_)) {
    const std::span<const std::uint16_t> wires = packed->wires;
    describe_row(gate, wires.first(gate.num_qubits()), packed->params, action);
    for (int i = 0; i < packed->num_controls; ++i) {
      action.controls.push_back({wires[gate.num_qubits() + i], (packed->open >> i & 1) == 0});
    }
    return;
  }
  const GateSpec& spec = *std::get<GateOp::Shared>(op.form_).spec;
  describe_row<int>(gate, spec.qubits, spec.params, action);
  for (std::size_t i = 0; i < spec.controls.size(); ++i) {
    action.controls.push_back({spec.controls[i], !is_open(spec, i)});
  }
  action.pauli = spec.pauli;
  if (may_lend && !spec.matrix.empty() && spec.qubits.size() >= kFewestLentQubits) {
    action.numbers.clear();
    action.lent = spec.matrix;
  } else if (gate.fill == nullptr) {
    action.numbers = spec.matrix.empty() ? spec.entries : spec.matrix;
  }
}

}  // namespace qstride
