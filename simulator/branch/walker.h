// Follows a circuit's control flow for a batch, for as long as all of its rows agree. So gates fuse
// across conditions and loops.
#pragma once

#include <cstddef>
#include <variant>
#include <vector>

#include "simulator/branch/batch.h"
#include "simulator/wires.h"

namespace qstride::branch {

// Those of a measurement or a reset, else null.
const std::vector<int>* collapsed_qubits(const Op& op);

inline bool has_outcome(const Op& op) {
  return collapsed_qubits(op) != nullptr || std::holds_alternative<ChannelOp>(op) ||
         std::holds_alternative<ReadoutErrorOp>(op);
}

class Walker {
 public:
  Walker(const Circuit& circuit, const Wires& wires, const kernels::Poll& poll)
      : circuit_(circuit), wires_(wires), poll_(poll), values_(circuit.parameter_values({})) {}

  // Moves the batch past its next gate. False at the end, at an op with an outcome, and where the
  // batch must part ways.
  bool next_gate(Batch& batch, Action& action) const;

  // Takes the shots out of the batch, in groups that can each go on.
  std::vector<Child> part_ways(Batch& batch) const;

 private:
  bool step(Batch& batch, Action& action, bool& is_gate) const;
  bool iterate(Place& place, std::size_t start) const;
  bool agrees(const Batch& batch, std::size_t row) const;

  const Circuit& circuit_;
  const Wires& wires_;
  const kernels::Poll& poll_;
  const Parameters values_;
};

}  // namespace qstride::branch
