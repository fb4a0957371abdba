// The numbers of the table's gates, laid out as Action::numbers. Private to the table.
#pragma once

#include <type_traits>

#include "gates/table.h"

namespace qstride::matrices {

using Formula = std::remove_pointer_t<Gate::Fill>;

// Diagonals.
Formula gphase, id, z, s, sdg, t, tdg, p, rz, rzz;

// One qubit.
Formula x, y, h, sx, sxdg, rx, ry, r, u, u2, phased_u;

// Two qubits.
Formula swap, iswap, dcx, ecr, rxx, ryy, rzx, xx_plus_yy, xx_minus_yy, fsim;

// What the relative-phase Toffolis do to their last two qubits where the others are 1.
Formula rccx_core, rcccx_core;

}  // namespace qstride::matrices
