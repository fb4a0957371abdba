// Puts a state back into natural order, in place.
#pragma once

#include <vector>

#include "kernels/pass.h"
#include "simulator/schedule/qubit_map.h"

namespace qstride::schedule {

// Passes without steps. Each settles at least tile_bits - run_bits address bits. Every address
// must be live.
std::vector<Pass> plan_restore(const QubitMap& map, const PassLimits& limits);

}  // namespace qstride::schedule
