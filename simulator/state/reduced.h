// The density matrix of some of a state's qubits.
#pragma once

#include <complex>
#include <cstddef>
#include <span>
#include <vector>

#include "simulator/options.h"
#include "simulator/state/array.h"
#include "simulator/statevector.h"
#include "simulator/wires.h"

namespace qstride {

// A block-diagonal matrix on the state's device, whose trace is 1 to the state's rounding.
// Row i of block c has the index origin ^ combine(between, c) ^ combine(within, i), whose bit k is
// the k-th of the qubits.
struct Reduced {
  WorkArray blocks;  // One after another, each row by row.
  kernels::Index origin = 0;
  kernels::Vectors within{};
  kernels::Vectors between{};
  bool is_finished = false;  // Hermitian to the last bit, and divided by its trace.

  // The whole matrix, row by row and finished, to the host's memory.
  void write(int qubits, std::span<std::complex<double>> matrix) const;

  // In bits. It may overwrite the blocks.
  double entropy(int threads, const Progress& progress) &&;
};

// Both take at most 64 qubits, and leave the state as it is.

// With `either_side` the result may be that of all the other qubits, if that is smaller. Its
// eigenvalues are the same, but for zeros.
Reduced reduce_vector(const Statevector& state, const Wires& wires, std::span<const int> qubits,
                      bool either_side, const Progress& progress);

Reduced reduce_matrix(const Statevector& state, const Wires& wires, std::span<const int> qubits,
                      const Progress& progress);

}  // namespace qstride
