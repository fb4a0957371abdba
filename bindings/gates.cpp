// A method of qstride.Circuit for each row of the gate table, and the table itself.
#include <pybind11/complex.h>
#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include <cstddef>
#include <string>
#include <vector>

#include "bindings/bindings.h"
#include "bindings/integers.h"
#include "bindings/shared_circuit.h"
#include "gates/table.h"

namespace qstride::python {
namespace {

using namespace py::literals;
using Payload = Gate::Payload;

// As in Qiskit: the angles, then the qubits. A payload and a list of qubits take the latter's
// place.
std::vector<std::string> argument_names(const Gate& gate) {
  std::vector<std::string> names(gate.params.begin(), gate.params.end());
  const auto add = [&](const std::string& name, int count) {
    for (int i = 1; i <= count; ++i) names.push_back(count == 1 ? name : name + std::to_string(i));
  };
  add("control", gate.num_controls);
  add(gate.num_controls > 0 ? "target" : "qubit", gate.num_targets);
  if (gate.payload == Payload::kPauli) names.emplace_back("pauli");
  if (gate.payload == Payload::kMatrix) names.emplace_back("matrix");
  if (gate.payload == Payload::kEntries) names.emplace_back("entries");
  if (gate.payload != Payload::kNone) names.emplace_back("qubits");
  return names;
}

std::vector<Complex> complex_numbers(const Gate& gate, const py::object& value) {
  const py::array_t<Complex, py::array::c_style | py::array::forcecast> array(value);
  const bool matrix = gate.payload == Payload::kMatrix;
  if (matrix ? array.ndim() != 2 || array.shape(0) != array.shape(1) : array.ndim() != 1) {
    throw InputError(std::string(gate.name) + " takes " +
                     (matrix ? "a square matrix" : "a vector") + ", but got the shape " +
                     std::string(py::str(array.attr("shape"))));
  }
  return {array.data(), array.data() + array.size()};
}

GateSpec read_arguments(const Gate& gate, const py::args& args) {
  GateSpec spec{.gate = std::string(gate.name)};
  std::size_t next = 0;
  for (; next < gate.params.size(); ++next) spec.params.push_back(py::float_(args[next]));
  if (gate.payload == Payload::kNone) {
    for (; next < args.size(); ++next)
      spec.qubits.push_back(whole_number<int>("a qubit", args[next]));
    return spec;
  }
  const py::object payload = args[next];
  if (gate.payload == Payload::kPauli) spec.pauli = py::str(payload);
  if (gate.payload == Payload::kMatrix) spec.matrix = complex_numbers(gate, payload);
  if (gate.payload == Payload::kEntries) spec.entries = complex_numbers(gate, payload);
  spec.qubits = whole_numbers<int>("a qubit", args[next + 1]);
  return spec;
}

void add_method(py::class_<SharedCircuit>& circuit_class, const Gate& gate) {
  const std::vector<std::string> names = argument_names(gate);
  const std::string name(gate.name);
  const std::string listed = py::str(py::str(", ").attr("join")(names));
  const auto method = [&gate, count = names.size(), usage = name + '(' + listed + ')'](
                          SharedCircuit& circuit, const py::args& args, py::handle controls,
                          py::handle control_values) -> SharedCircuit& {
    if (args.size() != count) {
      throw py::type_error("expected " + usage + ", but got " + std::to_string(args.size()) +
                           (args.size() == 1 ? " argument" : " arguments"));
    }
    GateSpec spec = read_arguments(gate, args);
    if (!controls.is_none()) spec.controls = whole_numbers<int>("a control", controls);
    if (!control_values.is_none()) {
      spec.control_values = whole_numbers<int>("a control value", control_values);
    }
    circuit.edit().append(spec);
    return circuit;
  };
  const std::string doc = name + "(self, " + listed +
                          ", /, *, controls=None, control_values=None)\n\n" +
                          std::string(gate.summary);
  circuit_class.def(name.c_str(), method, "controls"_a = py::none(),
                    "control_values"_a = py::none(), py::return_value_policy::reference,
                    doc.c_str());
}

}  // namespace

void bind_gates(py::module_& module) {
  py::class_<Gate>(module, "Gate", "A row of the gate table.")
      .def_readonly("name", &Gate::name)
      .def_readonly("summary", &Gate::summary)
      .def_readonly("params", &Gate::params, "The names of its angles.")
      .def_property_readonly("arguments", &argument_names, "Those of its method of Circuit.")
      .def("__repr__", [](const Gate& self) { return py::str("<Gate {}>").format(self.name); });
  module.def(
      "gates", [] { return std::vector(gate_table().begin(), gate_table().end()); },
      "The gate table.");

  py::options options;
  options.disable_function_signatures();  // They would show only *args.
  auto circuit_class = py::reinterpret_borrow<py::class_<SharedCircuit>>(module.attr("Circuit"));
  for (const Gate& gate : gate_table()) add_method(circuit_class, gate);
}

}  // namespace qstride::python
