// Makes a two-qubit gate cheaper by moving one-qubit gates into or out of it. Each function keeps
// the product after * gate * before. A circuit transpiled for a chip spells cx as cz or ecr between
// one-qubit gates, and the first two find the cx again, which costs nothing.
#pragma once

#include "simulator/schedule/small_matrix.h"

namespace qstride::schedule {

// Rewrites a gate such as ecr, which is cz up to bit flips, phases and a Hadamard on each side of
// one qubit, as a diagonal one. Returns false, changing nothing, for any other. `after` is empty.
bool turn_into_cz(Singles& before, Two& gate, Singles& after);

// Rewrites cz, up to phases, as cx where that leaves fewer dense gates around it, or later ones.
void turn_cz_into_cx(Singles& before, Two& gate, Singles& after);

// Rewrites a dense complex gate so that it takes |00> to c |00> + s |11>, with c >= s >= 0. If it
// is unitary, it is then a 3 x 3 matrix and a real rotation, which a CPU applies with a third fewer
// products. Any other gate stays as it is, and a dense one needs an empty `after`.
void turn_into_schmidt_form(Two& gate, Singles& after);

}  // namespace qstride::schedule
