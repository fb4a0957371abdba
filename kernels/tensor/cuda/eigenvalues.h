// The eigenvalues of a Hermitian matrix in a card's memory, found by cuSOLVER.
#pragma once

#include <complex>
#include <optional>
#include <span>
#include <vector>

namespace qstride::kernels::tensor::cuda {

// Overwrites the matrix, and waits for the stream. None, with the matrix as it was, if cuSOLVER is
// not installed or the card has no room for its work space.
std::optional<std::vector<double>> eigenvalues(std::span<std::complex<double>> matrix, int device,
                                               void* stream);

}  // namespace qstride::kernels::tensor::cuda
