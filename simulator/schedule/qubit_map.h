// Where a state's amplitudes lie. The map from indices to addresses is affine over GF(2), so x, cx
// and swap change only the map, and a pass may rearrange a tile as it stores it.
#pragma once

#include "kernels/bits.h"
#include "kernels/subspace.h"

namespace qstride::schedule {

// The scheduler speaks the pass program's language throughout.
using namespace kernels;  // NOLINT(google-build-using-namespace)

// Keeps the values of parities as the amplitudes at which `where` is 1 move along `direction`.
// The direction must not flip `where`.
inline void follow_move(Vectors& parities, Parity where, Index direction) {
  for (Parity& parity : parities) parity ^= flips(parity, direction) ? where : 0;
}

struct QubitMap {
  // Natural order, with nothing written yet. A state smaller than a tile has idle extra qubits.
  explicit QubitMap(int qubits)
      : directions(unit_vectors(qubits)), parities(unit_vectors(qubits)) {}

  Vectors directions;  // The step between addresses that flips qubit q and no other.
  Vectors parities;    // The value of qubit q at an address.
  int live_bits = 0;   // As Pass::live_bits.

  int size() const { return directions.size(); }

  Index address_of(Index index) const { return combine(directions, index ^ value_at(parities, 0)); }
};

}  // namespace qstride::schedule
