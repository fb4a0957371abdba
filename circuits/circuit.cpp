#include "circuits/circuit.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>

#include "circuits/rules.h"
#include "gates/spelling.h"

namespace qstride {

static_assert(sizeof(Op) <= 64, "ten million ops should stay well under a gigabyte");
static_assert(kMaxCircuitQubits - 1 <= std::numeric_limits<std::uint16_t>::max());

Circuit::Circuit(int num_qubits, std::optional<int> num_clbits)
    : num_qubits_(num_qubits), fixed_clbits_(num_clbits.has_value()) {
  check_sizes(num_qubits, num_clbits.value_or(0));
  sources_.assign(num_clbits.value_or(0), -1);
}

std::vector<int> Circuit::measured_qubits() const {
  return measured_.empty() ? std::vector<int>{} : sources_;
}

template <class Make>
void Circuit::add(std::string_view name, const Make& make) {
  try {
    if (ops_.size() == kMaxOps) {
      throw InputError("a circuit holds at most " + count_of(kMaxOps, "op") +
                       "; apply it to a state in parts");
    }
    ops_.emplace_back(make(name));
  } catch (const InputError& error) {
    throw InputError(op_place(ops_.size(), name) + error.what());
  }
}

Circuit& Circuit::append(const GateSpec& spec) {
  add({}, [&](std::string_view& name) {
    const Gate& gate = find_gate(spec.gate);
    name = gate.name;
    check_qubits(spec.qubits, spec.controls);
    check_unmeasured(spec.qubits);
    check_unmeasured(spec.controls);
    return GateOp(gate, spec);
  });
  ++num_gates_;
  return *this;
}

Circuit& Circuit::append(std::string gate, std::vector<int> qubits, std::vector<double> params) {
  return append(
      {.gate = std::move(gate), .qubits = std::move(qubits), .params = std::move(params)});
}

Circuit& Circuit::measure(std::vector<int> qubits, std::vector<int> clbits) {
  add("measure", [&](std::string_view /*name*/) {
    if (qubits.empty()) throw InputError("takes at least 1 qubit, but got none");
    if (qubits.size() != clbits.size()) {
      throw InputError("has " + count_of(qubits.size(), "qubit") + " but " +
                       count_of(clbits.size(), "classical bit") +
                       R"(; give "clbits" one entry for each qubit)");
    }
    check_qubits(qubits);
    check_clbits(clbits);
    return MeasureOp{std::move(qubits), std::move(clbits)};
  });
  const auto& op = std::get<MeasureOp>(ops_.back());
  measured_.resize(num_qubits_);
  sources_.resize(std::max(num_clbits(), std::ranges::max(op.clbits) + 1), -1);
  for (std::size_t i = 0; i < op.qubits.size(); ++i) {
    measured_[op.qubits[i]] = true;
    sources_[op.clbits[i]] = op.qubits[i];
  }
  return *this;
}

Circuit& Circuit::barrier(std::vector<int> qubits) {
  add("barrier", [&](std::string_view /*name*/) {
    check_qubits(qubits);
    return BarrierOp{std::move(qubits)};
  });
  return *this;
}

void Circuit::check_qubits(std::span<const int> qubits, std::span<const int> controls) const {
  check_indices("qubit", num_qubits_, qubits, controls);
}

void Circuit::check_clbits(std::span<const int> clbits) const {
  check_indices("classical bit", fixed_clbits_ ? num_clbits() : kMaxClbits, clbits);
}

void Circuit::check_unmeasured(std::span<const int> qubits) const {
  if (measured_.empty()) return;
  for (const int qubit : qubits) {
    if (measured_[qubit]) {
      throw InputError("qubit " + std::to_string(qubit) +
                       " has been measured, and a gate after a measurement is not supported; " +
                       "move the measurement to the end");
    }
  }
}

}  // namespace qstride
