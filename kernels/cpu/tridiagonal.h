// Householder's reduction of a Hermitian matrix, which is nearly all the work of its eigenvalues.
// Eigen's own has one thread and the compiler's default vectors, and cannot be stopped.
#pragma once

#include <span>
#include <vector>

#include "kernels/backend.h"

namespace qstride::kernels::cpu {

struct Tridiagonal {
  std::vector<double> diagonal;
  std::vector<double> beside;
};

// A real matrix with the eigenvalues of `matrix`, which is given row by row; only its lower
// triangle is read. The result does not depend on the number of threads.
Tridiagonal tridiagonalise(std::span<const Complex> matrix, int threads, const Poll& poll);

}  // namespace qstride::kernels::cpu
