#include "bindings/parameters.h"

#include <pybind11/numpy.h>

#include <string>
#include <string_view>

#include "bindings/bindings.h"
#include "gates/spelling.h"

namespace qstride::python {
namespace {

// It is no copy if `given` is such an array already.
template <int kLayout>
py::array real_array(py::handle given, const std::string& what) {
  const py::array array = py::array::ensure(given);
  if (!array || std::string_view("fiub").find(array.dtype().kind()) == std::string_view::npos) {
    throw InputError(what + " must be real numbers, but got " +
                     quote(std::string(py::repr(given))));
  }
  constexpr int kAligned = py::detail::npy_api::NPY_ARRAY_ALIGNED_;
  return py::array_t<double, kLayout | kAligned | py::array::forcecast>(array);
}

bool is_list(py::handle given) { return PyList_Check(given.ptr()) || PyTuple_Check(given.ptr()); }

bool is_number(py::handle given) {
  if (PyFloat_Check(given.ptr()) || py::isinstance<py::str>(given)) return true;
  if (py::hasattr(given, "ndim")) return given.attr("ndim").cast<int>() == 0;
  return !py::hasattr(given, "__len__");
}

}  // namespace

Params::Params(const SharedCircuit& circuit, py::handle given)
    : ansatz_(circuit.ansatz()),
      rows_(given.is_none() || py::hasattr(given, "keys") ? from_mapping(given)
                                                          : from_array(given)) {}

ParameterRows Params::from_mapping(py::handle given) {
  std::vector<ParameterRows::Named> named;
  if (given.is_none()) return {*ansatz_, named};
  for (const auto& [key, value] : py::dict(py::reinterpret_borrow<py::object>(given))) {
    std::string name = parameter_name(key);
    if (is_number(value)) {
      const double number = py::float_(py::reinterpret_borrow<py::object>(value));
      named.emplace_back(std::move(name), number);
      continue;
    }
    const py::array values = real_array<0>(value, "the values of " + quote(name));
    if (values.ndim() != 1) {
      throw InputError("the values of " + quote(name) + " have " + std::to_string(values.ndim()) +
                       " axes; give a number, or one for each row");
    }
    named.emplace_back(std::move(name),
                       Series(static_cast<const double*>(values.data()), values.size(),
                              values.strides(0) / values.itemsize()));
    arrays_.push_back(values);
    batched_ = true;
  }
  return {*ansatz_, named};
}

ParameterRows Params::from_array(py::handle given) {
  // NumPy would refuse these without saying where.
  for (std::size_t row = 1; is_list(given) && row < py::len(given); ++row) {
    const py::object first = given[py::int_(0)];
    const py::object own = given[py::int_(row)];
    if (is_number(first) || is_number(own)) break;
    if (py::len(own) == py::len(first)) continue;
    throw InputError("row " + std::to_string(row) + " of params has " +
                     count_of(py::len(own), "value") + ", but row 0 has " +
                     std::to_string(py::len(first)));
  }
  const py::array table = real_rows(given, "params");
  if (table.ndim() != 1 && table.ndim() != 2) {
    throw InputError("params has " + std::to_string(table.ndim()) +
                     " axes; give a dict, one row of values, or a 2-D array of rows");
  }
  arrays_.push_back(table);
  batched_ = table.ndim() == 2;
  return {*ansatz_, static_cast<const double*>(table.data()),
          static_cast<std::size_t>(batched_ ? table.shape(0) : 1),
          static_cast<std::size_t>(table.shape(table.ndim() - 1))};
}

py::array real_rows(py::handle given, const std::string& what) {
  return real_array<py::array::c_style>(given, what);
}

bool has_parameters(const SharedCircuit& circuit, py::handle params) {
  return !params.is_none() || !circuit.snapshot()->parameters().empty();
}

SharedCircuit::Snapshot bound(const SharedCircuit& circuit, py::handle params) {
  if (!has_parameters(circuit, params)) return circuit.snapshot();
  const Params given(circuit, params);
  if (given.batched()) {
    throw InputError(
        "this takes one value for each parameter; run, expectation and gradient take rows");
  }
  return std::make_shared<const Circuit>(given.rows().bound(0));
}

}  // namespace qstride::python
