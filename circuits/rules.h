// The rules that a circuit's parts must meet. Each check throws InputError.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "circuits/ops.h"

namespace qstride {

// How a message about an op starts: "ops[3] (rx): ", or "ops[3]: " without a name.
std::string op_place(std::size_t index, std::string_view name);

// Of a register, a variable, a parameter or a label.
bool is_name(std::string_view text);
void check_name(std::string_view name);

void check_count(const std::string& name, int count, int least, int most);
void check_sizes(int num_qubits, int num_clbits);
void check_some_qubits(std::size_t count);

// A finite number for each name.
void check_params(std::span<const std::string_view> names, std::span<const double> params);

// The indices of both lists must all differ, and lie from 0 to count - 1.
void check_indices(std::string_view noun, int count, std::span<const int> first,
                   std::span<const int> second = {});

// All that does not depend on the circuit, but for unitarity.
void check_arguments(const Gate& gate, const GateSpec& spec);

const ChannelType& channel_named(std::string_view name);

// Checks all that does not depend on the circuit, and reads of the qubits only their number.
std::shared_ptr<const KrausChannel> make_channel(ChannelSpec spec);

DelayOp::Unit time_unit_named(std::string_view name);
double seconds_in(DelayOp::Unit unit);  // 0 for dt.

}  // namespace qstride
