// Log-determinants of square matrices, by LU factorization with partial pivoting.
#pragma once

#include <optional>

#include "simulator/tensor/view.h"

namespace qstride::tensor {

// For matrices of extents (..., n, n). All are dense and row-major, on the matrices' device, and
// overlap neither the matrices nor each other.
struct SlogdetOutputs {
  View sign;                        // (...), of the matrices' type: det / |det|.
  View log_abs;                     // (...), of their real type: ln |det|.
  std::optional<View> inverse{};    // (..., n, n), of their type.
  std::optional<View> condition{};  // (...), of their real type: |A| |inverse|, in the 1-norm.
};

// The layouts that slogdet() asks of its outputs.
struct SlogdetLayouts {
  Layout sign;
  Layout log_abs;
  Layout inverse;
  Layout condition;
};

// Throws as slogdet() does if the matrices are not square, or are of half precision.
SlogdetLayouts slogdet_layouts(const Layout& matrices);

// The matrices may have any strides. A singular one gives a sign of 0, a logarithm of -inf, an
// inverse of NaN and a condition number of inf; one that holds NaN or inf gives NaN throughout.
// Neither disturbs the others. A matrix of order 0 has a determinant and a condition number of 1.
//
// Rounding can leave a singular matrix a tiny pivot in place of 0. Its logarithm is then finite and
// meaningless, and its condition number is near or above 1 / epsilon.
void slogdet(const ConstView& matrices, const SlogdetOutputs& outputs,
             const Execution& execution = {});

}  // namespace qstride::tensor
