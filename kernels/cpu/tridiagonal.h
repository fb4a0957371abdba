// Householder's reduction of a Hermitian matrix, which is nearly all the work of its eigenvalues.
// Eigen's own has one thread and the compiler's default vectors, and cannot be stopped.
#pragma once

#include <array>
#include <cstddef>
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

// Eight neighbours of a row or of a vector, as the inner loop reads them.
struct alignas(64) Octet {
  static constexpr std::size_t kSize = 8;

  Complex operator[](std::size_t i) const { return {re[i], im[i]}; }
  void set(std::size_t i, Complex value) {
    re[i] = value.real();
    im[i] = value.imag();
  }

  std::array<double, kSize> re;
  std::array<double, kSize> im;
};

// The matrix still owes v w^H + w v^H for the last reflection, and u is the vector of the next.
struct Reflections {
  Octet v, w, u;
};

}  // namespace qstride::kernels::cpu
