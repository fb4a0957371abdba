// The part of Observable that turns a Hermitian matrix into Pauli terms.
#include <algorithm>
#include <cmath>
#include <sstream>
#include <string>

#include "gates/channels.h"
#include "gates/errors.h"
#include "gates/pauli.h"

namespace qstride {
namespace {

// Both are shares of the largest entry.
constexpr double kHermitianTolerance = 1e-4;
constexpr double kNegligibleWeight = 1e-16;

void check_matrix_qubits(std::span<const int> qubits, std::size_t entries) {
  if (qubits.empty() || qubits.size() > kMaxHermitianQubits) {
    throw InputError("a Hermitian matrix takes 1 to " + std::to_string(kMaxHermitianQubits) +
                     " qubits, not " + std::to_string(qubits.size()) +
                     "; write a wider observable as a sum");
  }
  for (const int qubit : qubits) {
    if (qubit < 0 || std::ranges::count(qubits, qubit) > 1) {
      throw InputError("a Hermitian matrix: qubit " + std::to_string(qubit) +
                       (qubit < 0 ? " is negative" : " is named twice"));
    }
  }
  if (const std::size_t size = std::size_t{1} << qubits.size(); entries != size * size) {
    throw InputError("a Hermitian matrix on " + std::to_string(qubits.size()) +
                     (qubits.size() == 1 ? " qubit" : " qubits") + " has " + std::to_string(size) +
                     " rows, not " + std::to_string(std::lround(std::sqrt(entries))));
  }
}

// Returns the size of the largest entry.
double check_hermitian(std::span<const Complex> matrix, std::size_t size) {
  const auto name = [](std::size_t row, std::size_t column) {
    return "[" + std::to_string(row) + "][" + std::to_string(column) + "]";
  };
  double largest = 0;
  for (std::size_t i = 0; i < matrix.size(); ++i) {
    if (!std::isfinite(std::abs(matrix[i]))) {
      throw InputError("a Hermitian matrix: entry " + name(i / size, i % size) + " is not finite");
    }
    largest = std::max(largest, std::abs(matrix[i]));
  }
  for (std::size_t i = 0; i < matrix.size(); ++i) {
    const double miss = std::abs(matrix[i] - std::conj(matrix[i % size * size + i / size]));
    if (miss <= kHermitianTolerance * largest) continue;
    std::ostringstream text;
    text << "the matrix is not Hermitian: entry " << name(i / size, i % size)
         << " misses the conjugate of " << name(i % size, i / size) << " by " << miss
         << ", and the limit is " << kHermitianTolerance << " of the largest entry";
    throw InputError(text.str());
  }
  return largest;
}

}  // namespace

// The weight of P is tr(P M) / 2^k, whose real part is that of the Hermitian part of M. The strings
// with one X part see one entry of each row, and a Walsh-Hadamard transform gives all their traces.
Observable& Observable::add(std::span<const Complex> matrix, std::span<const int> qubits,
                            double weight) {
  check_matrix_qubits(qubits, matrix.size());
  const std::size_t size = std::size_t{1} << qubits.size();
  const double largest = check_hermitian(matrix, size);
  std::vector<Complex> sums(size);
  for (std::size_t x = 0; x < size; ++x) {
    for (std::size_t row = 0; row < size; ++row) sums[row] = matrix[row * size + (row ^ x)];
    for (std::size_t half = 1; half < size; half *= 2) {
      for (std::size_t i = 0; i < size; ++i) {
        if ((i & half) != 0) continue;
        const Complex other = sums[i | half];
        sums[i | half] = 0.5 * sums[i] - 0.5 * other;
        sums[i] = 0.5 * sums[i] + 0.5 * other;
      }
    }
    for (std::size_t z = 0; z < size; ++z) {
      const double own = (pauli_entry(x, z, 0) * sums[z]).real();
      if (std::abs(own) <= kNegligibleWeight * largest) continue;
      PauliTerm term{.factors = {}, .weight = own * weight};
      for (std::size_t k = 0; k < qubits.size(); ++k) {
        const char letter = "IXZY"[(x >> k & 1) | (z >> k & 1) << 1];
        if (letter != 'I') term.factors.push_back({qubits[k], letter});
      }
      std::ranges::sort(term.factors, {}, &PauliFactor::qubit);
      add(std::move(term));
    }
  }
  last_matrix_qubit_ = std::max(last_matrix_qubit_, std::ranges::max(qubits));
  return *this;
}

}  // namespace qstride
