// What a run needs to know of a circuit as a whole, found in one walk over its ops.
#pragma once

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "circuits/circuit.h"

namespace qstride {

// A measurement is final if it can wait for the end of the run: it stands outside any block, and
// nothing later, but for barriers, delays and other final ops, uses its qubit or reads its bit. So
// is a readout error whose bits nothing later reads. A block that may write a bit counts as reading
// it, unless every shot writes it again afterwards.
class Outline {
 public:
  // Throws InputError if a block is still open. An `observed` run reads every qubit at its end, so
  // it passes over no reset.
  explicit Outline(const Circuit& circuit, bool observed = false);

  // Only gates, barriers, delays and final ops other than resets. The gates may have parameters.
  bool is_static() const { return !first_dynamic_op_; }
  std::optional<std::size_t> first_dynamic_op() const { return first_dynamic_op_; }

  // Whether a run can pass over qubits[entry] of the MeasureOp or ResetOp at index `op`: it is a
  // final measurement, or a reset that no sample depends on. A ReadoutErrorOp has the entry 0.
  bool is_final(std::size_t op, std::size_t entry) const;

  // Whether any op writes a classical bit. If none does, a run samples all qubits instead.
  bool writes_clbits() const { return writes_clbits_; }

  // For each classical bit, the qubit that it ends up holding through a final measurement, or -1.
  // Empty unless writes_clbits().
  const std::vector<int>& measured_qubits() const { return sources_; }

  // The final readout errors that change the counts, in order. The others change nothing.
  const std::vector<std::size_t>& final_readout_errors() const { return readout_errors_; }

 private:
  class Walk;

  std::optional<std::size_t> first_dynamic_op_;
  bool writes_clbits_ = false;
  std::vector<std::pair<std::size_t, std::size_t>> final_;  // Ops and entries, descending.
  std::vector<int> sources_;
  std::vector<std::size_t> readout_errors_;
};

}  // namespace qstride
