// qstride.Action: a gate as numbers, for handing a circuit to other tools.
#include "gates/action.h"

#include <pybind11/complex.h>
#include <pybind11/numpy.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <variant>

#include "bindings/bindings.h"

namespace qstride::python {
namespace {

struct DenseAction {
  py::array matrix;
  py::list targets;
  py::list controls;
  py::list control_values;
};

void fill_pauli_rotation(const Action& action, std::size_t size, Complex* matrix) {
  for (std::size_t column = 0; column < size; ++column) {
    std::size_t row = column;
    Complex entry(0, -std::sin(action.angle / 2));
    for (std::size_t bit = 0; bit < action.pauli.size(); ++bit) {
      const char letter = action.pauli[bit];
      if (letter == 'X' || letter == 'Y') row ^= std::size_t{1} << bit;
      if ((letter == 'Z' || letter == 'Y') && (column >> bit & 1) != 0) entry = -entry;
      if (letter == 'Y') entry *= Complex(0, 1);
    }
    matrix[row * size + column] += entry;
    matrix[column * size + column] += std::cos(action.angle / 2);
  }
}

py::array_t<Complex> dense_matrix(const Action& action) {
  if (action.targets.size() > kMaxMatrixQubits) {
    throw InputError("a gate has " + std::to_string(action.targets.size()) +
                     " targets, and a matrix is given for at most " +
                     std::to_string(kMaxMatrixQubits));
  }
  const std::size_t size = std::size_t{1} << action.targets.size();
  py::array_t<Complex> array({size, size});
  Complex* matrix = array.mutable_data();
  std::fill_n(matrix, size * size, 0.0);
  switch (action.kind) {
    case Action::Kind::kMatrix:
      std::ranges::copy(action.numbers, matrix);
      break;
    case Action::Kind::kDiagonal:
      for (std::size_t i = 0; i < size; ++i) matrix[i * size + i] = action.numbers[i];
      break;
    case Action::Kind::kPauli:
      fill_pauli_rotation(action, size, matrix);
      break;
  }
  return array;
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
    dense.matrix = dense_matrix(action);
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
