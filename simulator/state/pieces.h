// Cuts a vector or a matrix, whose extents are powers of two, into runs of rows.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "simulator/options.h"
#include "simulator/tensor/view.h"

namespace qstride {

// `array` has its strides.
inline tensor::ConstView rows_of(tensor::ConstView array, std::int64_t first, std::int64_t count) {
  const auto bytes = static_cast<std::int64_t>(element_bytes(array.layout.type));
  array.data = static_cast<const std::byte*>(array.data) + first * array.layout.strides[0] * bytes;
  array.layout.extents[0] = count;
  return array;
}

// If the array, which has its strides, is laid out as a state is.
inline std::optional<Precision> precision_of_packed(const tensor::Layout& layout) {
  const std::int64_t width = layout.extents.size() == 2 ? layout.extents[1] : 1;
  if (layout.strides.front() != width || layout.strides.back() != 1) return std::nullopt;
  if (layout.type == tensor::Type::kComplex64) return Precision::kSingle;
  if (layout.type == tensor::Type::kComplex128) return Precision::kDouble;
  return std::nullopt;
}

// Calls `take` with each piece of about 2^bits elements, and the number of its first row.
template <class Take>
void for_row_pieces(const tensor::ConstView& array, int bits, const Progress& progress, Take take) {
  const std::int64_t rows = array.layout.extents[0];
  const std::int64_t width = array.layout.extents.size() == 2 ? array.layout.extents[1] : 1;
  const std::int64_t count = std::clamp<std::int64_t>((std::int64_t{1} << bits) / width, 1, rows);
  for (std::int64_t first = 0; first < rows; first += count) {
    if (progress) progress(0);
    take(rows_of(array, first, count), first);
  }
}

}  // namespace qstride
