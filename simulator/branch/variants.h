// Lets the rows of a batch share one plan although they take different operators at some channels.
// Such a channel is a gate with a slot, and a row that differs gets that step's matrices anew.
#pragma once

#include <cstddef>
#include <vector>

#include "simulator/statevector.h"

namespace qstride::branch {

// For one run of a scheduler. A row that parts from another is not copied until the first pass that
// may tell them apart, and so shares all passes before.
class Variants {
 public:
  // The rows that the state has in use.
  explicit Variants(std::size_t rows) : parents_(rows), in_use_(rows) {}

  std::size_t rows() const { return parents_.size(); }

  // It has made the choices of its parent so far.
  void add_row(std::size_t parent) { parents_.push_back(parent); }

  // Takes the number of each row's matrix, and returns the slot.
  int add_slot(std::vector<std::size_t> choices);

  // Before each pass: gives the state the rows that it needs, and the coefficients their patches.
  void prepare(Statevector& state, schedule::Scheduler& scheduler);

 private:
  void patch(const schedule::OpenBlock& block, kernels::Coefficients& coefficients);

  std::vector<std::size_t> parents_;
  std::size_t in_use_;
  std::vector<std::vector<std::size_t>> slots_;  // Each is emptied once it has run.
};

}  // namespace qstride::branch
