#include "simulator/wires.h"

#include <bit>
#include <variant>

namespace qstride {

Wires Wires::all(int num_qubits) {
  Wires wires(num_qubits);
  wires.add_all();
  return wires;
}

Wires::Wires(const Circuit& circuit, bool has_initial_state) : Wires(circuit.num_qubits()) {
  has_initial_state ? add_all() : add(circuit);
}

void Wires::add(const Circuit& circuit) {
  const auto add_qubit = [this](int qubit) { add(qubit); };
  for (const Op& op : circuit.ops()) {
    if (count_ == num_qubits()) return;
    if (const auto* gate = std::get_if<GateOp>(&op)) {
      if (!is_padding(*gate)) gate->for_each_qubit(add_qubit);
    } else if (const auto* symbolic = std::get_if<SymbolicGateOp>(&op)) {
      symbolic->shape->for_each_qubit(add_qubit);
    } else if (const auto* channel = std::get_if<ChannelOp>(&op)) {
      for (const int qubit : channel->qubits) add(qubit);
    }
  }
}

Wires Wires::doubled() const {
  Wires both(2 * num_qubits());
  both.count_ = 2 * count_;
  for (int qubit = 0; qubit < num_qubits(); ++qubit) {
    if (is_idle(qubit)) continue;
    both.wires_[qubit] = bra(wires_[qubit]);
    both.wires_[num_qubits() + qubit] = ket(wires_[qubit]);
  }
  return both;
}

void Wires::add_all() {
  for (int qubit = 0; qubit < num_qubits(); ++qubit) add(qubit);
}

std::vector<int> Wires::of(std::span<const int> qubits) const {
  std::vector<int> wires;
  for (const int qubit : qubits) wires.push_back(wires_[qubit]);
  return wires;
}

std::optional<kernels::Index> Wires::index_of(std::uint64_t index) const {
  kernels::Index result = 0;
  for (; index != 0; index &= index - 1) {
    const int qubit = std::countr_zero(index);
    if (is_idle(qubit)) return std::nullopt;
    result |= kernels::bit(wires_[qubit]);
  }
  return result;
}

}  // namespace qstride
