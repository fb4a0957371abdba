// A gate of any kind as one matrix.
#pragma once

#include <vector>

#include "gates/action.h"

namespace qstride {

// On its targets, row by row, without its controls. Throws InputError beyond kMaxMatrixQubits.
std::vector<Complex> dense_matrix(const Action& action);

}  // namespace qstride
