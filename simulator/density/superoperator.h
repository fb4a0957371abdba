// Channels as matrices, built and composed by the tensor engine.
#pragma once

#include <span>
#include <vector>

#include "gates/kraus_channel.h"

namespace qstride::density {

// Entry (r, c) of a density matrix on k qubits has the index r + (c << k), as in Qiskit's SuperOp.
struct Superoperator {
  int qubits = 0;
  std::vector<Complex> matrix;  // 4^k by 4^k, row by row.
};

// The sum of conj(K) (x) K.
Superoperator superoperator(const KrausChannel& source);

// `first` and then `second`, whose qubit i is qubit places[i] of `first`.
Superoperator compose(const Superoperator& first, const Superoperator& second,
                      std::span<const int> places);

}  // namespace qstride::density
