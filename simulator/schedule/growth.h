// Keeps a young state small. Each direction that a circuit has not moved along yet halves the cost
// of a pass, so everything that can run before its first use should.
#pragma once

#include <vector>

#include "kernels/subspace.h"
#include "simulator/schedule/window.h"

namespace qstride::schedule {

// Leaves out the nodes that wait for the directions which fewest nodes wait for, as long as at
// least `enough` nodes stay and the state would outgrow 2^small_bits.
void postpone_growth(const Window& window, const Subspace& live, int small_bits, int enough,
                     std::vector<int>& nodes);

}  // namespace qstride::schedule
