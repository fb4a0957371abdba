// A circuit transpiled for a chip spells cx as cz or ecr between one-qubit gates. These find the cx
// again, which costs nothing. Both keep the product after * gate * before.
#pragma once

#include "simulator/schedule/small_matrix.h"

namespace qstride::schedule {

// Rewrites a gate such as ecr, which is cz up to bit flips, phases and a Hadamard on each side of
// one qubit, as a diagonal one. Returns false, changing nothing, for any other. `after` is empty.
bool turn_into_cz(Singles& before, Two& gate, Singles& after);

// Rewrites cz, up to phases, as cx where that leaves fewer dense gates around it, or later ones.
void turn_cz_into_cx(Singles& before, Two& gate, Singles& after);

}  // namespace qstride::schedule
