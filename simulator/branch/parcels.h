// Cuts a chunk of shots into parcels, which run apart from each other, each from the start.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "simulator/branch/route.h"
#include "simulator/branch/shot.h"

namespace qstride::branch {

// Sorts the shots by their first event, so that a parcel's trajectories share a long past. A parcel
// fills about one batch of `rows`, or has as many more as repay running that past again.
std::vector<std::span<const Shot>> cut_into_parcels(std::span<Shot> shots, const Route& route,
                                                    std::size_t rows);

}  // namespace qstride::branch
