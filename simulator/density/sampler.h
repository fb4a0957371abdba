// Draws shots from a density matrix. They part ways where an outcome matters, and only branches
// that have shots are followed. The final measurements come from the diagonal.
#pragma once

#include <cstdint>

#include "simulator/density/averager.h"
#include "simulator/result.h"

namespace qstride::density {

// Calls `finish` with each branch at its end, and adds the time of the final draws to `readout_ms`.
// The shots do not depend on the size of the pool.
Samples draw_shots(Runner& runner, const Job& job, Pool& pool, std::uint64_t shots,
                   std::uint64_t seed, const Finish& finish, double& readout_ms);

}  // namespace qstride::density
