// Finds the channels of a noise model that change nothing which a run reports. On a large device
// they would otherwise give memory to every idle qubit, and stand behind final measurements.
#pragma once

#include <span>
#include <vector>

#include "circuits/ops.h"

namespace qstride::noise {

// Both set dropped[i] only for a channel that has added[i], and pass over the ops that have it set.

// Those whose qubits are still 0, and stay so.
void drop_on_zeros(std::span<const Op> ops, const std::vector<bool>& added, int num_qubits,
                   std::vector<bool>& dropped);

// Those whose qubits no later op uses, and which are not `seen` at the end.
void drop_unseen(std::span<const Op> ops, const std::vector<bool>& added, std::vector<bool> seen,
                 std::vector<bool>& dropped);

}  // namespace qstride::noise
