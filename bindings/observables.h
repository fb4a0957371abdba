// Observables as Python writes them: a Pauli string, a mapping from such to weights, or a sequence
// of either.
#pragma once

#include <pybind11/pybind11.h>

#include <span>
#include <vector>

#include "gates/pauli.h"

namespace qstride::python {

std::vector<Observable> observables_of(pybind11::handle given);

// A float if `given` is one observable, and otherwise an array.
pybind11::object shaped_like(pybind11::handle given, std::span<const double> values);

}  // namespace qstride::python
