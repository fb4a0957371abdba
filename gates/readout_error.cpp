#include "gates/readout_error.h"

#include <bit>
#include <cmath>
#include <numeric>
#include <sstream>
#include <utility>

#include "gates/errors.h"
#include "gates/spelling.h"
#include "gates/unitary.h"

namespace qstride {

std::vector<double> probabilities_of(std::span<const Complex> matrix) {
  std::vector<double> reals;
  for (const Complex entry : matrix) {
    if (entry.imag() != 0) throw InputError("the matrix holds probabilities, which are real");
    reals.push_back(entry.real());
  }
  return reals;
}

ReadoutError::ReadoutError(std::vector<double> matrix)
    : matrix_(std::move(matrix)), num_bits_(std::countr_zero(matrix_.size()) / 2) {
  if (num_bits_ < 1 || num_bits_ > kMaxReadoutBits ||
      matrix_.size() != std::size_t{1} << (2 * num_bits_)) {
    throw InputError("the matrix holds " + count_of(matrix_.size(), "number") +
                     ", but must have 2^k rows of 2^k, for 1 to " +
                     count_of(kMaxReadoutBits, "bit"));
  }
  const std::size_t size = std::size_t{1} << num_bits_;
  for (std::size_t value = 0; value < size; ++value) {
    const auto own = std::span(matrix_).subspan(value * size, size);
    const auto refuse = [&](const char* what, double number, const char* rule) {
      std::ostringstream text;
      text << "row " << value << " of the matrix " << what << ' ' << number << ", but " << rule;
      throw InputError(text.str());
    };
    for (const double each : own) {
      if (std::isnan(each) || each < 0) refuse("holds", each, "a probability must be from 0 to 1");
    }
    const double sum = std::accumulate(own.begin(), own.end(), 0.0);
    if (std::abs(sum - 1) > kUnitaryTolerance) {
      refuse("sums to", sum, "must sum to 1: it holds the chance of each reading of that value");
    }
    if (std::abs(sum - 1) < 1e-14) continue;
    for (double& each : own) each /= sum;
  }
}

}  // namespace qstride
