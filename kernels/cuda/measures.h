// Inner products, Gram matrices and their eigenvalues, of amplitudes that stay where they lie on
// the card. The work follows the passes of the shared queue, and is summed in double and in a fixed
// order.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "kernels/amplitude_range.h"
#include "kernels/gram.h"

namespace qstride::kernels::cuda {

// The sum of conj(bra[i]) ket[i] over two ranges of one size. The bra's columns are independent.
Complex dot(const AmplitudeRange& bra, const AmplitudeRange& ket);

// Starts the product of a matrix with at least so many columns in its range, and so many of them
// summed. The card's best target in double must have tensor cores.
inline constexpr int kFewestGramBits = 11;
inline constexpr int kFewestGramSummedBits = 4;
void gram(const GramJob& job);

// Those of a Hermitian matrix in the card's memory, ascending. Only its lower triangle is read, and
// no entry is much above 1. None if the card's registers cannot hold it: an H100's hold 1,024 rows.
std::optional<std::vector<double>> eigenvalues(std::span<const Complex> matrix);

// Starts writing zeros to the card's memory, for sums that are added to.
void write_zeros(void* memory, std::size_t bytes);

}  // namespace qstride::kernels::cuda
