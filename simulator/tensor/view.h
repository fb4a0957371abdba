// Tensors as the engine sees them: strided memory that the caller owns.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/tensor/types.h"

namespace qstride::tensor {

using Extents = std::vector<std::int64_t>;

struct Layout {
  Type type = Type::kFloat64;
  Extents extents{};
  Extents strides{};   // In elements, of any sign. None means row-major and dense.
  int device = kHost;  // Or the number of a CUDA device.

  bool operator==(const Layout&) const = default;
};

// `data` is the address of element (0, 0, ...).
struct ConstView {
  const void* data = nullptr;
  Layout layout;
};

struct View {
  void* data = nullptr;
  Layout layout;

  operator ConstView() const { return {data, layout}; }
};

}  // namespace qstride::tensor
