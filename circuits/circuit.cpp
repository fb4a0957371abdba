// The circuit's ops on qubits.
#include "circuits/circuit.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>

#include "circuits/formats/source.h"
#include "circuits/outline.h"
#include "circuits/rules.h"
#include "gates/spelling.h"
#include "kernels/cpu/pages.h"

namespace qstride {

static_assert(sizeof(Op) <= 64, "ten million ops should stay well under a gigabyte");
static_assert(kMaxCircuitQubits - 1 <= std::numeric_limits<std::uint16_t>::max());

OpError::OpError(std::size_t index, std::string_view name, const std::string& cause)
    : InputError(op_place(index, name) + cause),
      name_(name),
      cause_(op_place(index, name).size()) {}

Circuit::Circuit(int num_qubits, std::optional<int> num_clbits)
    : num_qubits_(num_qubits),
      num_clbits_(num_clbits.value_or(0)),
      fixed_clbits_(num_clbits.has_value()) {
  check_sizes(num_qubits_, num_clbits_);
}

std::vector<int> Circuit::measured_qubits() const { return Outline(*this).measured_qubits(); }

void Circuit::set_origins(Origins origins) {
  origins_ = std::make_shared<const Origins>(std::move(origins));
}

Circuit::Source Circuit::source_of(std::size_t op) const {
  if (sources_ != nullptr && op < sources_->size()) return (*sources_)[op];
  return {static_cast<std::uint32_t>(op)};
}

const Origins::Entry* Circuit::origin_of(std::size_t op) const {
  if (origins_ == nullptr) return nullptr;
  op = source_of(op).op;
  const auto found = std::ranges::lower_bound(origins_->entries, op, {}, &Origins::Entry::op);
  return found != origins_->entries.end() && found->op == op ? &*found : nullptr;
}

std::string Circuit::place_of(std::size_t op) const {
  const Origins::Entry* origin = origin_of(op);
  const Source source = source_of(op);
  const std::string start = source.is_noise ? "the noise of " : "";
  if (origin == nullptr) return start + "ops[" + std::to_string(source.op) + ']';
  return start + formats::Position{origin->line, origin->column}.in(origins_->files[origin->file]);
}

void Circuit::widen(int num_qubits) {
  if (num_qubits <= num_qubits_) return;
  check_sizes(num_qubits, num_clbits_);
  num_qubits_ = num_qubits;
}

Circuit& Circuit::append(const GateSpec& spec) {
  const Gate* gate = nullptr;
  try {
    gate = &find_gate(spec.gate);
  } catch (const InputError& error) {
    throw OpError(ops_.size(), {}, error.what());
  }
  return append_row(*gate, spec);
}

Circuit& Circuit::append(std::string gate, std::vector<int> qubits, std::vector<double> params) {
  return append(
      {.gate = std::move(gate), .qubits = std::move(qubits), .params = std::move(params)});
}

Circuit& Circuit::append_row(const Gate& gate, const GateSpec& spec) {
  add(gate.name, [&](std::string_view /*name*/) {
    check_qubits(spec.qubits, spec.controls);
    return GateOp(gate, spec);
  });
  ++num_gates_;
  return *this;
}

Circuit& Circuit::append_symbolic(GateSpec spec, std::vector<Expression> angles) {
  spec.params.clear();
  for (const Expression& angle : angles) {
    if (angle.constant() != nullptr) spec.params.push_back(angle.constant()->real());
  }
  if (spec.params.size() == angles.size()) return append(spec);
  spec.params.assign(angles.size(), 0);
  add({}, [&](std::string_view& name) {
    const Gate& gate = find_gate(spec.gate);
    name = gate.name;
    check_qubits(spec.qubits, spec.controls);
    for (const Expression& angle : angles) check_expression(angle);
    return SymbolicGateOp{std::make_shared<const GateOp>(GateOp(gate, spec)), angles};
  });
  for (const Expression& angle : angles) note_expression(angle);
  ++num_gates_;
  return *this;
}

Circuit& Circuit::measure(std::vector<int> qubits, std::vector<int> clbits, int variable) {
  add("measure", [&](std::string_view /*name*/) {
    check_some_qubits(qubits.size());
    if (qubits.size() != clbits.size()) {
      throw InputError("has " + count_of(qubits.size(), "qubit") + " but " +
                       count_of(clbits.size(), "classical bit") +
                       R"(; give "clbits" one entry for each qubit)");
    }
    check_qubits(qubits);
    check_bits(clbits, variable);
    return MeasureOp{std::move(qubits), std::move(clbits), variable};
  });
  note_bits(std::get<MeasureOp>(ops_.back()).clbits, variable);
  return *this;
}

Circuit& Circuit::reset(std::vector<int> qubits) {
  add("reset", [&](std::string_view /*name*/) {
    check_some_qubits(qubits.size());
    check_qubits(qubits);
    return ResetOp{std::move(qubits)};
  });
  return *this;
}

Circuit& Circuit::barrier(std::vector<int> qubits) {
  add("barrier", [&](std::string_view /*name*/) {
    check_qubits(qubits);
    return BarrierOp{std::move(qubits)};
  });
  return *this;
}

void Circuit::reserve(std::size_t ops) {
  kernels::cpu::reserve_more(ops_, ops - std::min(ops, ops_.size()));
}

void Circuit::make_room() {
  if (ops_.size() >= kMaxOps) {
    throw InputError("a circuit holds at most " + count_of(kMaxOps, "op") +
                     "; apply it to a state in parts");
  }
  kernels::cpu::reserve_more(ops_, 1);
}

void Circuit::check_qubits(std::span<const int> qubits, std::span<const int> controls) const {
  check_indices("qubit", num_qubits_, qubits, controls);
}

}  // namespace qstride
