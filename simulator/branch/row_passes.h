// Passes that treat each row of a batch in its own way, and need not keep the norm.
#pragma once

#include <span>
#include <vector>

#include "simulator/statevector.h"

namespace qstride::branch {

// `matrices` holds one for each row in use.
void apply_by_row(Statevector& state, std::span<const int> wires, std::vector<Complex> matrices,
                  const kernels::Poll& poll);

// `factors` holds two for each row in use: for where the wire is 0, and where it is 1.
void scale_by_row(Statevector& state, int wire, std::vector<Complex> factors,
                  const kernels::Poll& poll);

// Whether a wire's two values split the live amplitudes into halves of at least a tile.
bool can_halve(const Statevector& state, int wire);

// Keeps the half in which the wire has `value`, times one factor a row. Later passes are then half
// as large, and the scheduler knows the wire's value.
void halve(Statevector& state, int wire, bool value, std::vector<Complex> factors,
           const kernels::Poll& poll);

}  // namespace qstride::branch
