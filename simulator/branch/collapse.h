// Measurements, resets and readout errors. Each draws an outcome for every shot of a batch, splits
// the batch by them, and leaves each part collapsed, renormalised and at the next place in the
// program.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "simulator/branch/batch.h"
#include "simulator/wires.h"

namespace qstride::branch {

class Collapser {
 public:
  Collapser(Backlog& backlog, const Wires& wires, const Dice& dice, const kernels::Poll& poll)
      : backlog_(backlog), wires_(wires), dice_(dice), poll_(poll) {}

  // One qubit, at the entry of the batch's place. With no op to record it, it is reset.
  void measure(Batch& batch, int qubit, const MeasureOp* op);
  void misread(Batch& batch, const ReadoutErrorOp& op);

  std::size_t passes() const { return passes_; }

 private:
  // By row, then by outcome.
  std::vector<double> marginals(const Statevector& state, std::size_t rows,
                                std::span<const int> qubits) const;
  std::vector<Child> draw(Batch& batch, std::span<const double> probabilities,
                          std::size_t outcomes) const;
  void project(Statevector& state, int wire, std::span<const Child> rows, bool reset);

  Backlog& backlog_;
  const Wires& wires_;
  const Dice& dice_;
  const kernels::Poll& poll_;
  std::size_t passes_ = 0;
};

}  // namespace qstride::branch
