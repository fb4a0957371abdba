// Arithmetic on large complex matrices, by the tensor engine's CPU kernels and on all the threads
// that it is worth. Eigen's is several times slower, since it is compiled for the oldest
// processors.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/cpu/buffer.h"
#include "kernels/tensor/types.h"

namespace qstride {

// Entry (i, j) is at i * row_step + j * column_step. It has at least two rows and two columns.
struct MatrixView {
  void* data;
  tensor::Type type;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t row_step = 1;
  std::int64_t column_step = rows;
  bool conjugate = false;  // Only of an input.

  MatrixView adjoint() const {
    return {data, type, columns, rows, column_step, row_step, !conjugate};
  }
  MatrixView block(std::int64_t top, std::int64_t left, std::int64_t height,
                   std::int64_t width) const;
};

// Column by column, and not initialised.
class LargeMatrix {
 public:
  LargeMatrix(tensor::Type type, std::int64_t rows, std::int64_t columns)
      : memory_(rows * columns * element_bytes(type)),
        view_{memory_.as<void>(), type, rows, columns} {}

  const MatrixView& view() const { return view_; }

 private:
  kernels::cpu::Buffer memory_;
  MatrixView view_;
};

// out = a b, all of one type.
void multiply_matrices(const MatrixView& out, const MatrixView& a, const MatrixView& b);

// out = a^H a, for which half of the products suffice.
void multiply_by_adjoint(const MatrixView& out, const MatrixView& a);

// out = scale a, or with `add` out + scale a. The types may differ.
void scale_matrix(const MatrixView& out, double scale, const MatrixView& a, bool add = false);

}  // namespace qstride
