#include "simulator/circuit_gates.h"

#include <numeric>
#include <string>
#include <variant>

namespace qstride {

bool describe_gate(const Op& op, const Classical& classical, const Parameters& values,
                   const Wires& wires, Action& action, bool may_lend) {
  if (const auto* gate = std::get_if<GateOp>(&op)) {
    if (is_padding(*gate)) return false;
    describe(*gate, action, may_lend);
  } else if (const auto* symbolic = std::get_if<SymbolicGateOp>(&op)) {
    describe(*symbolic, classical, values, action);
  } else {
    return false;
  }
  wires.rename(action);
  return true;
}

bool CircuitGates::operator()(Action& action) {
  while (next_ < circuit_.ops().size()) {
    const Op& op = circuit_.ops()[next_++];
    if (describe_gate(op, classical_, values_, wires_, action, /*may_lend=*/true)) return true;
  }
  return false;
}

double CircuitGates::share_read() const {
  return next_ == 0 ? 0 : static_cast<double>(next_) / static_cast<double>(circuit_.ops().size());
}

std::vector<int> sampled_qubits(const Outline& outline, int num_qubits) {
  if (outline.writes_clbits()) return outline.measured_qubits();
  std::vector<int> all(num_qubits);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

void require_one_state(const Circuit& circuit, const Outline& outline, std::string_view wanted) {
  const std::optional<std::size_t> index = outline.first_dynamic_op();
  if (!index) return;
  const Op& op = circuit.ops()[*index];
  const char* cause = std::holds_alternative<MeasureOp>(op)   ? "a measurement that is not final"
                      : std::holds_alternative<ResetOp>(op)   ? "a reset"
                      : std::holds_alternative<ChannelOp>(op) ? "a channel"
                                                              : "classical control";
  throw InputError("cannot give " + std::string(wanted) + ": " + circuit.place_of(*index) + " is " +
                   cause +
                   ", so shots may end in different states; run it for its counts, or ask the "
                   "method density for its density matrix");
}

}  // namespace qstride
