// Products and real powers of small unitary matrices, which are stored row by row.
#pragma once

#include <span>

#include "gates/action.h"

namespace qstride {

// For a kMatrix or kDiagonal action whose qubits are bits of the matrix's row number.
void multiply_from_left(const Action& action, std::span<Complex> matrix);

// The principal power: each eigenvalue's phase is taken above -pi and up to pi.
void raise_unitary(std::span<Complex> matrix, double exponent);

}  // namespace qstride
