// Observables as Python writes them: a Pauli string, a Hermitian, a mapping from such to weights,
// or a sequence of observables.
#pragma once

#include <pybind11/pybind11.h>

#include <span>
#include <vector>

#include "gates/pauli.h"

namespace qstride::python {

bool is_one_observable(pybind11::handle given);

std::vector<Observable> observables_of(pybind11::handle given);

// A float if `given` is one observable, and otherwise an array.
pybind11::object shaped_like(pybind11::handle given, std::span<const double> values);

// The same with a first axis, for values that come row after row.
pybind11::object shaped_like(pybind11::handle given, std::span<const double> values,
                             std::size_t rows, std::size_t observables);

// `expectation` takes a list of observables, and returns their means and errors along a last axis.
pybind11::object variance_by(const pybind11::object& expectation, pybind11::handle given,
                             bool with_errors);

}  // namespace qstride::python
