// The ops with a random outcome. Each draws one for every shot of a batch, splits the batch by
// them, and leaves each part collapsed, renormalised and at the next place in the program.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "simulator/branch/batch.h"
#include "simulator/wires.h"

namespace qstride::branch {

class Collapser {
 public:
  Collapser(Backlog& backlog, const Wires& wires, std::uint64_t seed, const kernels::Poll& poll)
      : backlog_(backlog), wires_(wires), seed_(seed), poll_(poll) {}

  // One qubit, at the entry of the batch's place. With no op to record it, it is reset.
  void measure(Batch& batch, int qubit, const MeasureOp* op);
  void apply(Batch& batch, const ChannelOp& op);
  void misread(Batch& batch, const ReadoutErrorOp& op);

  // The seed of the next random number of each shot.
  std::uint64_t seed_at(const Place& place) const;

  std::size_t passes() const { return passes_; }

 private:
  // By row, then by outcome.
  std::vector<double> marginals(const Statevector& state, std::size_t rows,
                                std::span<const int> qubits) const;
  std::vector<double> weigh(const Batch& batch, std::span<const int> qubits, const KrausSet& kraus);
  // The squared norm of each row, if a matrix were applied.
  std::vector<double> try_out(const Batch& batch, std::span<const int> qubits,
                              std::span<const Complex> matrix);
  std::vector<Child> draw(Batch& batch, std::span<const double> probabilities,
                          std::size_t outcomes) const;
  void project(Statevector& state, int wire, std::span<const Child> rows, bool reset);

  Backlog& backlog_;
  const Wires& wires_;
  std::uint64_t seed_;
  const kernels::Poll& poll_;
  std::unique_ptr<Statevector> trial_;  // For channels that marginals cannot weigh.
  std::size_t passes_ = 0;
};

}  // namespace qstride::branch
