// The benchmark circuits. A family, a width and a seed name the same circuit on every machine.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "circuits/circuit.h"

namespace qstride {

inline constexpr int kMaxFamilyQubits = 1000;

std::vector<std::string_view> family_names();

// Throws InputError for an unknown name, or a width that the family does not have.
Circuit make_family(std::string_view name, int qubits, std::uint32_t seed = 1);

}  // namespace qstride
