// A static method of qstride.Channel for each row of the channel table.
#include <pybind11/stl.h>

#include <algorithm>
#include <string>
#include <vector>

#include "bindings/bindings.h"
#include "bindings/channel/arrays.h"
#include "bindings/gil.h"
#include "bindings/integers.h"
#include "simulator/channel/forms.h"

namespace qstride::python {
namespace {

using channel::Array;
using channel::ArrayView;
using channel::Shape;
using Takes = ChannelType::Payload;

bool has_free_width(const ChannelType& type) {
  return type.max_qubits > 1 && type.payload == Takes::kNone;
}

// Numbers or arrays, broadcast together, along a new last axis.
Array<double> side_by_side(py::list columns) {
  const auto is_number = [](py::handle each) { return PyFloat_Check(each.ptr()) != 0; };
  if (columns.size() > 1 && !std::all_of(columns.begin(), columns.end(), is_number)) {
    columns = py::list(py::module_::import("numpy").attr("broadcast_arrays")(*columns));
  }
  const auto views = columns.cast<std::vector<ArrayView<double>>>();
  const std::int64_t count = std::ssize(views);
  Array<double> all(channel::joined(views.empty() ? Shape{} : views[0].shape, {count}));
  for (std::int64_t column = 0; column < count; ++column) {
    const double* next = views[column].data;
    for (std::int64_t i = column; i < all.size(); i += count) all[i] = *next++;
  }
  return all;
}

// The values of `names`, from both kinds of argument. That of "num_qubits" is 1 by default.
py::list named_arguments(const std::string& usage, const std::vector<std::string>& names,
                         const py::args& args, const py::kwargs& kwargs) {
  py::list values(args);
  std::size_t taken = args.size();
  for (std::size_t i = args.size(); i < names.size(); ++i) {
    if (kwargs.contains(names[i])) {
      values.append(kwargs[names[i].c_str()]);
      ++taken;
    } else if (names[i] == "num_qubits") {
      values.append(1);
    }
  }
  if (values.size() == names.size() && taken == args.size() + kwargs.size()) return values;
  throw py::type_error("expected " + usage);
}

Channel from_row(const ChannelType& type, py::list values) {
  if (type.payload == Takes::kMatrix || type.payload == Takes::kMatrices) {
    const auto matrices = values[0].cast<ArrayView<Complex>>();
    const auto make = type.payload == Takes::kMatrix ? channel::from_unitary : channel::from_kraus;
    return without_gil([&] { return make(matrices); });
  }
  ChannelSpec spec{std::string(type.name)};
  if (type.payload == Takes::kPaulis) {
    const py::dict terms(values[0]);
    for (const auto& term : terms) spec.paulis.push_back(py::str(term.first));
    values = py::list(terms.attr("values")());
  } else if (has_free_width(type)) {
    spec.qubits.resize(whole_number<int>("num_qubits", values.attr("pop")(), 1, type.max_qubits));
  }
  const Array<double> params = side_by_side(values);
  return without_gil([&] { return channel::from_spec(spec, params.view()); });
}

void add_row(py::class_<Channel>& channel_class, const ChannelType& type) {
  std::vector<std::string> names(type.params.begin(), type.params.end());
  std::string usage = std::string(type.name) + '(' + channel_usage(type);
  if (names.empty()) names.push_back(channel_usage(type));
  if (has_free_width(type)) names.emplace_back("num_qubits");
  usage += has_free_width(type) ? ", num_qubits=1)" : ")";
  const auto make = [&type, names, usage](const py::args& args, const py::kwargs& kwargs) {
    return from_row(type, named_arguments(usage, names, args, kwargs));
  };
  const std::string doc = usage + "\n\n" + std::string(type.summary);
  channel_class.def_static(std::string(type.name).c_str(), make, doc.c_str());
}

}  // namespace

void bind_channel_rows(py::module_& module) {
  auto channel_class = py::reinterpret_borrow<py::class_<Channel>>(module.attr("Channel"));
  py::options options;
  options.disable_function_signatures();  // They would show only *args.
  for (const ChannelType& type : channel_table()) add_row(channel_class, type);
}

}  // namespace qstride::python
