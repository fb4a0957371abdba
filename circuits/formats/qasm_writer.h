// Writes OpenQASM 3, as docs/formats.md describes.
#pragma once

#include <string>

#include "circuits/circuit.h"

namespace qstride {

// Throws InputError for a channel, which the language cannot say.
std::string to_qasm(const Circuit& circuit);

}  // namespace qstride
