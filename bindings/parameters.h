// The `params` of a call from Python, as rows of values for a circuit's ansatz.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <memory>
#include <string>
#include <vector>

#include "bindings/shared_circuit.h"
#include "simulator/variational/parameter_rows.h"

namespace qstride::python {

// It keeps the arrays that it reads alive, and must be made and dropped under the GIL.
class Params {
 public:
  // `given` is None, a mapping to numbers and 1-D arrays, or an array of one row or of several.
  Params(const SharedCircuit& circuit, pybind11::handle given);

  const Ansatz& ansatz() const { return *ansatz_; }
  const ParameterRows& rows() const { return rows_; }

  // Whether results have an axis for the rows.
  bool batched() const { return batched_; }

 private:
  ParameterRows from_mapping(pybind11::handle given);
  ParameterRows from_array(pybind11::handle given);

  std::shared_ptr<const Ansatz> ansatz_;
  std::vector<pybind11::object> arrays_;
  bool batched_ = false;
  ParameterRows rows_;
};

// As doubles, row after row. Throws InputError, saying `what` they are, for anything else.
pybind11::array real_rows(pybind11::handle given, const std::string& what);

// If not, the circuit runs as it is, and keeps no plan.
bool has_parameters(const SharedCircuit& circuit, pybind11::handle params);

}  // namespace qstride::python
