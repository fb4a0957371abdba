// Builds and composes superoperators with the tensor engine, for channels and density matrices.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "gates/channels.h"
#include "simulator/tensor/equation.h"

namespace qstride::channel {

// Matrices of 4^k by 4^k numbers, row by row, one after another. Entry (r, c) of a density matrix
// has the index r + (c << k), as in Qiskit's SuperOp.
struct Superoperators {
  const Complex* data;
  int qubits;
  std::int64_t count = 1;
};

// For each of `count` sets of `rank` matrices, the sum of conj(K) (x) K.
void build_superoperators(const Complex* kraus, int qubits, std::int64_t count, std::int64_t rank,
                          Complex* out, int threads = 0);

// The same for the sets set_of(0) to set_of(count - 1), which may differ in size. None is empty.
void build_superoperators(const std::function<KrausSet(std::int64_t)>& set_of, int qubits,
                          std::int64_t count, Complex* out, int threads = 0);

// `first` and then `second`, whose qubit i is qubit places[i] of `first`. One whose count is 1 goes
// with each of the other.
void compose_superoperators(const Superoperators& first, const Superoperators& second,
                            std::span<const int> places, Complex* out);

// Batches split into bits have the mode kBatchMode, and then one for each bit of an entry's index,
// the highest first. The index has four parts of k bits, which are, from the lowest:
enum Part { kInputRow, kInputColumn, kOutputRow, kOutputColumn };
inline constexpr int kBatchMode = 8 * kMaxChannelQubits;
constexpr int bit_mode(Part part, int qubit) { return part * kMaxChannelQubits + qubit; }

// Those of a batch on these qubits, of which the first is the lowest bit of each part.
tensor::Modes bit_modes(std::span<const int> qubits);
std::vector<std::int64_t> bit_extents(std::int64_t count, int qubits);
std::vector<int> first_qubits(int count);

}  // namespace qstride::channel
