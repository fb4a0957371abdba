// Simulator.gradient, and the qstride.Gradient that it returns.
#pragma once

#include <pybind11/pybind11.h>

#include "bindings/parameters.h"
#include "simulator/simulator.h"

namespace qstride::python {

// `observable` is what `run` has its observables from, and sets the shape of the results.
pybind11::object differentiate(const Simulator& simulator, const Params& params,
                               const RunOptions& run, pybind11::handle observable,
                               pybind11::handle wrt, pybind11::handle cotangent);

}  // namespace qstride::python
