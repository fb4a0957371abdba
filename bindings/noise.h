// The `noise` argument of a call, and the warnings that come of it.
#pragma once

#include <pybind11/pybind11.h>

#include <memory>
#include <span>
#include <string>

#include "circuits/noise/model.h"

namespace qstride::python {

// From a NoiseModel, a path, or what NoiseModel.from_dict takes. Null for None.
std::shared_ptr<const NoiseModel> noise_of(pybind11::handle noise);

// The circuit with the errors of that `noise` inline, those on idle qubits too.
std::shared_ptr<const Circuit> with_errors(std::shared_ptr<const Circuit> circuit,
                                           pybind11::handle noise);

// Each as a NoiseWarning. Throws if the filters make that an error.
void warn(std::span<const std::string> warnings);

}  // namespace qstride::python
