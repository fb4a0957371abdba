// Tensors as the engine sees them: strided memory that the caller owns.
#pragma once

#include <complex>
#include <cstdint>
#include <utility>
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

constexpr Type type_of(const float* /*data*/) { return Type::kFloat32; }
constexpr Type type_of(const double* /*data*/) { return Type::kFloat64; }
constexpr Type type_of(const std::complex<float>* /*data*/) { return Type::kComplex64; }
constexpr Type type_of(const std::complex<double>* /*data*/) { return Type::kComplex128; }

template <class T>
View view(T* data, Extents extents, Extents strides = {}, int device = kHost) {
  return {data, {type_of(data), std::move(extents), std::move(strides), device}};
}

template <class T>
ConstView view(const T* data, Extents extents, Extents strides = {}, int device = kHost) {
  return {data, {type_of(data), std::move(extents), std::move(strides), device}};
}

}  // namespace qstride::tensor
