// The density matrix at the end of a circuit, summed over all outcomes. Branches go in the order of
// the program, and are added up as soon as they agree in all that still matters.
#pragma once

#include <functional>

#include "simulator/density/pool.h"
#include "simulator/density/runner.h"

namespace qstride::density {

// May keep the matrix.
using Finish = std::function<void(Matrix&)>;

// Calls `finish` with matrices whose sum is the result: with one, unless the pool is too small. The
// run then drops half of its branches, and later starts again to follow those. It starts from
// `initial`, or from |0...0> if that is null.
void average(Runner& runner, const Job& job, Pool& pool, const Statevector* initial,
             const Finish& finish);

}  // namespace qstride::density
