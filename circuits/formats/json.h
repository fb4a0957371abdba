// The native format, described in docs/circuits.md.
#pragma once

#include <string>
#include <string_view>

#include "circuits/circuit.h"

namespace qstride {

// `name` stands for the text in error messages.
Circuit from_json(std::string_view text, std::string_view name);

// One op a line. Reading it back gives the same circuit, bit for bit.
std::string to_json(const Circuit& circuit);

}  // namespace qstride
