// The eigenvalues of a Hermitian matrix on the host.
#pragma once

#include <complex>
#include <functional>
#include <span>
#include <vector>

namespace qstride {

// The matrix is given row by row, and only its lower triangle is read. `poll` may be empty, and may
// throw.
std::vector<double> eigenvalues(std::span<const std::complex<double>> matrix, int threads,
                                const std::function<void(double)>& poll);

}  // namespace qstride
