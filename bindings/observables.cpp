#include "bindings/observables.h"

#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <string>

#include "bindings/bindings.h"
#include "bindings/gil.h"
#include "bindings/integers.h"
#include "gates/errors.h"
#include "gates/spelling.h"
#include "gates/variance.h"

namespace qstride::python {
namespace {

using namespace py::literals;

struct Hermitian {
  Observable terms;
  py::tuple arguments;
};

Hermitian make_hermitian(const py::object& matrix, py::handle qubits) {
  const std::vector<Complex> entries = complex_numbers("Hermitian", true, matrix);
  const std::vector<int> numbers = whole_numbers<int>("a qubit", qubits);
  return {Observable().add(entries, numbers),
          py::make_tuple(py::module_::import("numpy").attr("array")(matrix), numbers)};
}

std::string pauli_string(py::handle given) {
  if (py::isinstance<py::str>(given)) return given.cast<std::string>();
  throw py::type_error(R"(an observable is a Pauli string, "X0 Z3", a Hermitian(matrix, qubits), )"
                       R"(or a dict from such to weights, {"X0 Z3": 0.5}; )" +
                       quote(std::string(py::repr(given))) + " is no string");
}

Observable observable_of(py::handle given) {
  if (py::isinstance<Hermitian>(given)) return given.cast<const Hermitian&>().terms;
  if (!py::hasattr(given, "keys")) return Observable(pauli_string(given));
  Observable observable;
  for (const auto& [key, value] : py::dict(py::reinterpret_borrow<py::object>(given))) {
    const bool is_matrix = py::isinstance<Hermitian>(key);
    const std::string pauli = is_matrix ? "" : pauli_string(key);
    const Py_complex weight = PyComplex_AsCComplex(value.ptr());
    if (PyErr_Occurred() != nullptr) throw py::error_already_set();
    if (weight.imag != 0) {
      throw InputError((is_matrix ? "a Hermitian matrix" : "Pauli string " + quote(pauli)) +
                       ": its weight is " + std::string(py::str(value)) + ", but must be real");
    }
    if (is_matrix) {
      observable.add(key.cast<const Hermitian&>().terms, weight.real);
    } else {
      observable.add(pauli, weight.real);
    }
  }
  return observable;
}

}  // namespace

bool is_one_observable(py::handle given) {
  return py::isinstance<py::str>(given) || py::isinstance<Hermitian>(given) ||
         py::hasattr(given, "keys");
}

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

py::object shaped_like(py::handle given, std::span<const double> values, std::size_t rows,
                       std::size_t observables) {
  std::vector<std::size_t> shape{rows};
  if (!is_one_observable(given)) shape.push_back(observables);
  return py::array_t<double>(shape, values.data());
}

py::object variance_by(const py::object& expectation, py::handle given, bool with_errors) {
  const std::vector<Observable> observables = observables_of(given);
  const Variances variances = without_gil([&] { return Variances(observables, with_errors); });
  py::list moments;
  for (const Observable& moment : variances.moments())
    moments.append(Hermitian{moment, py::tuple()});
  using Doubles = py::array_t<double, py::array::c_style | py::array::forcecast>;
  const py::tuple found = expectation(moments);
  const Doubles means(found[0]);
  const Doubles errors(found[1]);

  std::vector<py::ssize_t> shape(means.shape(), means.shape() + means.ndim() - 1);
  if (!is_one_observable(given)) shape.push_back(std::ssize(observables));
  Doubles values(shape);
  Doubles value_errors(shape);
  const std::size_t width = variances.moments().size();
  for (std::size_t row = 0; row * width < static_cast<std::size_t>(means.size()); ++row) {
    const auto own =
        variances.from({means.data() + row * width, width}, {errors.data() + row * width, width});
    std::ranges::copy(own.values, values.mutable_data() + row * observables.size());
    std::ranges::copy(own.errors, value_errors.mutable_data() + row * observables.size());
  }
  const auto plain = [&](const Doubles& array) -> py::object {
    if (shape.empty()) return py::float_(*array.data());
    return array;
  };
  if (!with_errors) return plain(values);
  return py::make_tuple(plain(values), plain(value_errors));
}

void bind_observables(py::module_& module) {
  py::class_<Hermitian>(module, "Hermitian",
                        "A matrix as an observable; qubits[0] is the lowest bit of its indices.")
      .def(py::init(&make_hermitian), "matrix"_a, "qubits"_a)
      .def(
          "paulis",
          [](const Hermitian& self) {
            py::dict sum;
            for (const PauliTerm& term : self.terms.terms())
              sum[py::str(term.text())] = term.weight;
            return sum;
          },
          "The same as a dict from Pauli strings to weights.")
      .def("__repr__",
           [](const Hermitian& self) {
             return py::str("<Hermitian on qubits {}>").format(self.arguments[1]);
           })
      .def(py::pickle(
          [](const Hermitian& self) { return self.arguments; },
          [](const py::tuple& pickled) { return make_hermitian(pickled[0], pickled[1]); }));
}

}  // namespace qstride::python
