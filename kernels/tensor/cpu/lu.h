// The SIMD kernels behind factor(), and the work space that they eliminate in.
#pragma once

#include <cstdint>
#include <string_view>
#include <tuple>

#include "kernels/cpu/team.h"
#include "kernels/tensor/lu_batch.h"

namespace qstride::kernels::tensor::lu {

// No vector has more lanes.
inline constexpr int kMostLanes = 16;

// How many rows, and how many vectors of columns, a blocked update takes at a time.
template <class T>
inline constexpr int kTileRows = kComplex<T> ? 2 : 6;
inline constexpr int kTileVectors = 2;

// A matrix whose real and imaginary parts lie apart. The strides count real numbers.
template <class T>
struct Planes {
  RealOf<T>* at(std::int64_t i, std::int64_t j) const { return data + i * row + j * column; }

  T get(std::int64_t i, std::int64_t j) const {
    return from_parts<T>(*at(i, j), kComplex<T> ? at(i, j)[imaginary] : 0);
  }

  void set(std::int64_t i, std::int64_t j, T value) const {
    if constexpr (kComplex<T>) {
      *at(i, j) = value.re;
      at(i, j)[imaginary] = value.im;
    } else {
      *at(i, j) = value;
    }
  }

  RealOf<T>* data;
  std::int64_t row;
  std::int64_t column;
  std::int64_t imaginary;
};

// Rows are swapped into the order in which they are picked. Where each lane has a matrix, the
// arrays hold one entry a lane, with the lane running fastest.
template <class T>
struct Elimination {
  int order;
  bool inverts;
  Planes<T> matrix;
  int* rows;  // Where each row came from.
  T* pivots;
  Determinant<T>* determinants;
};

// Room for a blocked elimination. Like the matrix, both reach a tile beyond its last row and
// column, and what lies there is zero.
template <class T>
struct Panel {
  int width;
  Planes<T> columns;  // Each is contiguous.
  RealOf<T>* picked;  // The rows that the panel picked, a tile's columns at a time.
};

template <class T>
struct Eliminators {
  int lanes;
  void (*by_lanes)(const Elimination<T>&);
  void (*by_panels)(const Elimination<T>&, const Panel<T>&, kernels::cpu::Team&);
};

using AllEliminators = std::tuple<Eliminators<float>, Eliminators<double>,
                                  Eliminators<Complex<float>>, Eliminators<Complex<double>>>;

// By a name from kernels::cpu::instruction_sets().
AllEliminators eliminators(std::string_view instruction_set);

void factor_with(const AllEliminators& eliminators, const LuCall& call);

}  // namespace qstride::kernels::tensor::lu
