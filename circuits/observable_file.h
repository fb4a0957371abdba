// Reads observables from JSON: a Pauli string, an object from Pauli strings to their weights, or a
// list of either.
#pragma once

#include <filesystem>
#include <vector>

#include "gates/pauli.h"

namespace qstride {

// Throws InputError, whose message starts with the path and, where the fault has one, the line and
// column.
std::vector<Observable> load_observables(const std::filesystem::path& path);

}  // namespace qstride
