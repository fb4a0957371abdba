// The rules that a circuit's parts must meet. Each check throws InputError.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "circuits/gate_op.h"

namespace qstride {

// How a message about an op starts: "ops[3] (rx): ", or "ops[3]: " without a name.
std::string op_place(std::size_t index, std::string_view name);

void check_sizes(int num_qubits, int num_clbits);

// The indices of both lists must all differ, and lie from 0 to count - 1.
void check_indices(std::string_view noun, int count, std::span<const int> first,
                   std::span<const int> second = {});

// All that does not depend on the circuit, but for unitarity.
void check_arguments(const Gate& gate, const GateSpec& spec);

}  // namespace qstride
