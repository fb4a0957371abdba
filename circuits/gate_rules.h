// The rules that a gate's arguments must meet, whatever circuit it is in.
#pragma once

#include "circuits/gate_op.h"

namespace qstride {

// Checks the counts and the values of all fields but for unitarity. Throws InputError.
void check_arguments(const Gate& gate, const GateSpec& spec);

}  // namespace qstride
