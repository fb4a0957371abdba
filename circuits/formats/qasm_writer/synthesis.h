// Any matrix or diagonal as controlled gates on at most one qubit, global phase included.
#pragma once

#include <vector>

#include "circuits/gate_op.h"

namespace qstride::formats {

// Gives `u` and `gphase` gates with all their control values, at most about 4^k / 2 for k targets.
// The action's own controls are left to the caller.
std::vector<GateSpec> synthesize(const Action& action);

}  // namespace qstride::formats
