// Turns numbers that are unitary as typed into numbers that are unitary to rounding.
#pragma once

#include <span>

#include "gates/channels.h"

namespace qstride {

// The most by which an entry of U^H U may differ from the identity's.
inline constexpr double kUnitaryTolerance = 1e-4;

// Both replace the numbers by the nearest unitary, or throw InputError if it is beyond the
// tolerance. Numbers that are already unitary to rounding keep every bit. A large matrix
// takes all the threads that the process may use, and the result does not depend on their number.
void make_unitary(std::span<Complex> square_matrix);
void make_unit_modulus(std::span<Complex> entries);

// The same for square matrices of one size, whose sum of K^H K must be the identity.
void make_complete(KrausSet& matrices);

}  // namespace qstride
