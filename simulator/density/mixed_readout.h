// Reads results out of a density matrix. Each needs only 2^n of its 4^n entries, and those come to
// the host.
#pragma once

#include <span>
#include <vector>

#include "gates/pauli.h"
#include "simulator/readout.h"
#include "simulator/statevector.h"
#include "simulator/wires.h"

namespace qstride::density {

// Nothing here but outcomes() divides by the trace.
class MixedReadout {
 public:
  MixedReadout(const Statevector& state, const Wires& wires) : state_(state), wires_(wires) {}

  // By index over wires. Rounding leaves no entry below zero.
  std::vector<double> diagonal() const;

  double trace() const;

  // tr(observable rho) for each.
  std::vector<double> expectations(std::span<const Observable> observables,
                                   const kernels::Poll& poll) const;

  // A pure state on the host, on the same wires, whose measurements have the same distribution.
  Statevector outcomes(int threads) const;

 private:
  // The real plus the imaginary part of entry (i, i ^ flipped), for each index i over wires.
  std::vector<double> line(kernels::Index flipped) const;

  const Statevector& state_;
  const Wires& wires_;
};

}  // namespace qstride::density
