// A readout error: the chance that some bits are recorded as each value, given their true one.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "gates/action.h"

namespace qstride {

inline constexpr int kMaxReadoutBits = 10;

// For a reader whose matrices are complex. Throws InputError unless this one is real.
std::vector<double> probabilities_of(std::span<const Complex> matrix);

class ReadoutError {
 public:
  // Entry (true value, recorded value), row by row. Each row must sum to 1 within 1e-4, and is then
  // made to. Throws InputError.
  explicit ReadoutError(std::vector<double> matrix);

  int num_bits() const { return num_bits_; }
  const std::vector<double>& matrix() const { return matrix_; }

  std::span<const double> row(std::size_t value) const {
    return std::span(matrix_).subspan(value << num_bits_, std::size_t{1} << num_bits_);
  }

  bool operator==(const ReadoutError&) const = default;

 private:
  std::vector<double> matrix_;
  int num_bits_;
};

}  // namespace qstride
