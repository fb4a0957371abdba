#include "bindings/observables.h"

#include <pybind11/numpy.h>

#include <string>

#include "bindings/bindings.h"
#include "gates/errors.h"
#include "gates/spelling.h"

namespace qstride::python {
namespace {

bool is_one_observable(py::handle given) {
  return py::isinstance<py::str>(given) || py::hasattr(given, "keys");
}

std::string pauli_string(py::handle given) {
  if (py::isinstance<py::str>(given)) return given.cast<std::string>();
  throw py::type_error(R"(an observable is a Pauli string, "X0 Z3", or a dict, {"X0 Z3": 0.5}; )" +
                       quote(std::string(py::repr(given))) + " is no string");
}

Observable observable_of(py::handle given) {
  if (!py::hasattr(given, "keys")) return Observable(pauli_string(given));
  Observable observable;
  for (const auto& [key, value] : py::dict(py::reinterpret_borrow<py::object>(given))) {
    const std::string pauli = pauli_string(key);
    const Py_complex weight = PyComplex_AsCComplex(value.ptr());
    if (PyErr_Occurred() != nullptr) throw py::error_already_set();
    if (weight.imag != 0) {
      throw InputError("Pauli string " + quote(pauli) + ": its weight is " +
                       std::string(py::str(value)) + ", but must be real");
    }
    observable.add(pauli, weight.real);
  }
  return observable;
}

}  // namespace

std::vector<Observable> observables_of(py::handle given) {
  if (is_one_observable(given) || !py::isinstance<py::iterable>(given)) {
    return {observable_of(given)};
  }
  std::vector<Observable> observables;
  for (const py::handle each : given) observables.push_back(observable_of(each));
  return observables;
}

py::object shaped_like(py::handle given, std::span<const double> values) {
  if (is_one_observable(given)) return py::float_(values[0]);
  return py::array_t<double>(std::ssize(values), values.data());
}

}  // namespace qstride::python
