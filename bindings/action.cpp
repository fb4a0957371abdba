// qstride.Action: a gate as numbers, for handing a circuit to other tools.
#include "gates/action.h"

#include <pybind11/complex.h>
#include <pybind11/numpy.h>

#include <variant>
#include <vector>

#include "bindings/bindings.h"
#include "gates/dense.h"

namespace qstride::python {
namespace {

struct DenseAction {
  py::array matrix;
  py::list targets;
  py::list controls;
  py::list control_values;
};

py::array_t<Complex> matrix_array(const Action& action) {
  const std::vector<Complex> matrix = dense_matrix(action);
  const std::size_t size = std::size_t{1} << action.targets.size();
  return py::array_t<Complex>({size, size}, matrix.data());
}

}  // namespace

py::list actions(const Circuit& circuit) {
  py::list all;
  Action action;
  for (const Op& op : circuit.ops()) {
    const auto* gate = std::get_if<GateOp>(&op);
    if (gate == nullptr) continue;
    describe(*gate, action);
    DenseAction dense;
    dense.matrix = matrix_array(action);
    for (const int target : action.targets) dense.targets.append(target);
    for (const Control& control : action.controls) {
      dense.controls.append(control.qubit);
      dense.control_values.append(control.value ? 1 : 0);
    }
    all.append(std::move(dense));
  }
  return all;
}

void bind_action(py::module_& module) {
  py::class_<DenseAction>(module, "Action", "A matrix that applies where every control holds.")
      .def_readonly("matrix", &DenseAction::matrix, "targets[0] is the lowest bit of its indices.")
      .def_readonly("targets", &DenseAction::targets)
      .def_readonly("controls", &DenseAction::controls, "With those in the gate's name.")
      .def_readonly("control_values", &DenseAction::control_values);
}

}  // namespace qstride::python
