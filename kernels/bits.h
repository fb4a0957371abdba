// Vectors, parities and affine maps over GF(2), in which every address of the engine is written.
#pragma once

#include <bit>
#include <cstdint>
#include <span>

#include "kernels/short_list.h"

namespace qstride::kernels {

// An index, or the difference (XOR) of two. A difference is called a direction.
using Index = std::uint64_t;

// An affine function from indices to one bit: the parity of the index bits that the mask selects,
// inverted if the mask holds kNegated. No index has that bit.
using Parity = std::uint64_t;

// Directions or parities, as many as can be independent.
using Vectors = ShortList<Index, 64>;

inline constexpr int kMaxIndexBits = 62;
inline constexpr Parity kNegated = Parity{1} << 63;

constexpr Index bit(int position) { return Index{1} << position; }
constexpr Index low_bits(int count) { return bit(count) - 1; }

// Whether a step along `direction` flips `parity`.
constexpr bool flips(Parity parity, Index direction) {
  return __builtin_parityll(parity & direction) != 0;
}

constexpr bool value_at(Parity parity, Index index) { return flips(parity, index | kNegated); }

// Bit j tells whether a step along `direction` flips parities[j].
constexpr Index flips(std::span<const Parity> parities, Index direction) {
  Index result = 0;
  int position = 0;
  for (const Parity parity : parities) {
    result |= static_cast<Index>(flips(parity, direction)) << position++;
  }
  return result;
}

// Bit j is the value of parities[j].
constexpr Index value_at(std::span<const Parity> parities, Index index) {
  return flips(parities, index | kNegated);
}

// The XOR of the columns that the bits of `selection` pick.
constexpr Index combine(std::span<const Index> columns, Index selection) {
  Index result = 0;
  for (; selection != 0; selection &= selection - 1) {
    result ^= columns[std::countr_zero(selection)];
  }
  return result;
}

// Given the XOR of each selection of `count` columns, appends those that also pick one more.
constexpr void extend_sums(std::span<Index> sums, int count, Index column) {
  for (Index i = 0; i < bit(count); ++i) sums[bit(count) + i] = sums[i] ^ column;
}

}  // namespace qstride::kernels
