// Matrices on one and two qubits, row by row.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <span>

#include "simulator/schedule/operation.h"

namespace qstride::schedule {

using One = std::array<Complex, 4>;
using Two = std::array<Complex, 16>;

inline constexpr One kIdentityOne{1, 0, 0, 1};
inline constexpr Two kIdentityTwo{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};

// By the side of its target.
inline constexpr std::array<Two, 2> kCx{{{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0, 0, 1, 0},
                                         {1, 0, 0, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0}}};

// The gates on each qubit of a pair, lower first, where there are any.
using Singles = std::array<std::optional<One>, 2>;

template <std::size_t kEntries>
std::array<Complex, kEntries> product(const Complex* left,
                                      const std::array<Complex, kEntries>& right) {
  constexpr std::size_t kSize = kEntries == 4 ? 2 : 4;
  std::array<Complex, kEntries> result{};
  for (std::size_t row = 0; row < kSize; ++row) {
    for (std::size_t k = 0; k < kSize; ++k) {
      for (std::size_t column = 0; column < kSize; ++column) {
        result[row * kSize + column] += times(left[row * kSize + k], right[k * kSize + column]);
      }
    }
  }
  return result;
}

// Multiplies a two-qubit matrix from the left by a gate on one of its qubits.
inline void apply_on(int side, const One& gate, Two& matrix) {
  const std::size_t stride = std::size_t{4} << side;
  for (std::size_t i = 0; i < matrix.size(); ++i) {
    if ((i & stride) != 0) continue;
    const Complex low = matrix[i];
    const Complex high = matrix[i + stride];
    matrix[i] = times(gate[0], low) + times(gate[1], high);
    matrix[i + stride] = times(gate[2], low) + times(gate[3], high);
  }
}

// How many of its qubits a gate puts into superposition, judged by its share of nonzero entries.
inline int mixing(std::span<const Complex> matrix) {
  const auto entries = std::ranges::count_if(matrix, [](Complex z) { return !negligible(z); });
  if (matrix.size() == 4) return entries > 2 ? 1 : 0;
  return entries > 8 ? 2 : entries > 4 ? 1 : 0;
}

}  // namespace qstride::schedule
