// Feeds a scheduler every gate of a circuit, once and in order.
#pragma once

#include <cstddef>
#include <string_view>

#include "circuits/circuit.h"
#include "circuits/classical/classical.h"
#include "circuits/outline.h"
#include "simulator/wires.h"

namespace qstride {

// Fills in `action`, on wires, if the op is a gate.
bool describe_gate(const Op& op, const Classical& classical, const Parameters& values,
                   const Wires& wires, Action& action, bool may_lend = false);

class CircuitGates {
 public:
  // Both outlive it, and the circuit also outlives the passes, to which it lends wide matrices.
  // Throws InputError if a parameter has no value.
  CircuitGates(const Circuit& circuit, const Wires& wires)
      : circuit_(circuit),
        wires_(wires),
        classical_(circuit),
        values_(circuit.parameter_values({})) {}

  bool operator()(Action& action);

  double share_read() const;

 private:
  const Circuit& circuit_;
  const Wires& wires_;
  Classical classical_;
  Parameters values_;
  std::size_t next_ = 0;
};

// For each bit of a sample, the qubit that is read into it at the end, or -1.
std::vector<int> sampled_qubits(const Outline& outline, int num_qubits);

// Throws InputError, saying that `wanted` needs one state, if the circuit's shots may end in
// different ones.
void require_one_state(const Circuit& circuit, const Outline& outline, std::string_view wanted);

}  // namespace qstride
