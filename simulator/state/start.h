// Writes an initial state into a Statevector whose wires are its qubits.
#pragma once

#include "simulator/state/initial_state.h"
#include "simulator/statevector.h"

namespace qstride {

// The map that start_from() leaves.
schedule::QubitMap initial_map(const InitialState& initial, int address_bits, bool as_matrix);

// Writes row 0, with zeros up to the address bits in every row in use, and waits for that.
// `as_matrix` says that the Statevector is a density matrix; a vector then becomes its projector.
void start_from(const InitialState& initial, Statevector& state, bool as_matrix = false,
                const Progress& progress = {});

}  // namespace qstride
