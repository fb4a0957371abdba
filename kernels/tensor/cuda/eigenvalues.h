// The eigenvalues of a Hermitian matrix in the memory of either device, found on a GPU by cuSOLVER.
#pragma once

#include <complex>
#include <optional>
#include <span>
#include <vector>

namespace qstride::kernels::tensor::cuda {

// Takes the whole matrix, and waits for the stream. None if cuSOLVER is not installed, or the card
// has no room for the matrix and its work space.
std::optional<std::vector<double>> eigenvalues(std::span<const std::complex<double>> matrix,
                                               int device, void* stream);

}  // namespace qstride::kernels::tensor::cuda
