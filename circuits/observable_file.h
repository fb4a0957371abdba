// Reads observables from JSON: a Pauli string, a Hermitian matrix with its qubits, a weighted sum
// of such, or a list of observables.
#pragma once

#include <filesystem>
#include <vector>

#include "gates/pauli.h"

namespace qstride {

// Throws InputError, whose message starts with the path and, where the fault has one, the line and
// column.
std::vector<Observable> load_observables(const std::filesystem::path& path);

}  // namespace qstride
