// Orders gates so that the way back is done with one wire after another.
#pragma once

#include <vector>

#include "gates/action.h"

namespace qstride::gradient {

// A gate's *cone* holds the wires that it depends on, itself or through earlier gates. The gates
// whose cones hold the wire that fewest do go last, and so on with the rest. Gates that share a
// wire keep their order. Each has at least one, and all are below `wires`.
void sort_by_light_cones(std::vector<Action>& gates, int wires);

}  // namespace qstride::gradient
