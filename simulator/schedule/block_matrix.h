// Multiplies the factors of a block into its matrices.
#pragma once

#include <span>
#include <vector>

#include "kernels/subspace.h"
#include "simulator/schedule/block.h"

namespace qstride::schedule {

// A parity over roots, as one over the entries of a choice: the low bits of an entry are its place
// in a column, the bits above them the values of `selectors`.
Parity over_entries(Parity parity, const BlockSpace::Axes& axes, const Basis& selectors);

// Appends one matrix for each value of the selectors.
void append_matrices(const BlockSpace::Axes& axes, std::span<const BlockContents::Factor> factors,
                     std::vector<Complex>& out);

}  // namespace qstride::schedule
