// A method of qstride.Circuit for each row of the gate and channel tables, and the gate table.
#include <pybind11/complex.h>
#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "bindings/bindings.h"
#include "bindings/integers.h"
#include "bindings/shared_circuit.h"
#include "circuits/rules.h"
#include "gates/spelling.h"
#include "gates/table.h"
#include "kernels/cpu/pages.h"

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

void check_call(const std::string& usage, std::size_t count, const py::tuple& args) {
  if (args.size() == count) return;
  throw py::type_error("expected " + usage + ", but got " + count_of(args.size(), "argument"));
}

// All but the angles.
GateSpec read_arguments(const Gate& gate, const py::args& args) {
  GateSpec spec{.gate = std::string(gate.name)};
  std::size_t next = gate.params.size();
  if (gate.payload == Payload::kNone) {
    for (; next < args.size(); ++next)
      spec.qubits.push_back(whole_number<int>("a qubit", args[next]));
    return spec;
  }
  const py::object payload = args[next];
  if (gate.payload == Payload::kPauli) spec.pauli = py::str(payload);
  if (gate.payload == Payload::kMatrix) spec.matrix = complex_numbers(gate.name, true, payload);
  if (gate.payload == Payload::kEntries) spec.entries = complex_numbers(gate.name, false, payload);
  spec.qubits = whole_numbers<int>("a qubit", args[next + 1]);
  return spec;
}

SharedCircuit& add_gate(SharedCircuit& circuit, GateSpec spec, std::vector<Expression> angles,
                        py::handle controls, py::handle control_values,
                        const std::optional<std::string>& label) {
  if (!controls.is_none()) spec.controls = whole_numbers<int>("a control", controls);
  if (!control_values.is_none()) {
    spec.control_values = whole_numbers<int>("a control value", control_values);
  }
  if (label) check_name(*label);
  const std::vector<int> labelled = label ? controls_and_qubits(spec) : std::vector<int>{};
  circuit.edit().append_symbolic(std::move(spec), std::move(angles));
  if (label) circuit.edit().label(*label, labelled);
  return circuit;
}

SharedCircuit& append_gate(SharedCircuit& circuit, std::string gate, py::handle qubits,
                           py::handle params, py::handle controls, py::handle control_values,
                           const std::optional<std::string>& label) {
  std::vector<Expression> angles;
  for (const py::handle param : params) angles.push_back(angle_of(circuit, param));
  GateSpec spec{.gate = std::move(gate), .qubits = whole_numbers<int>("a qubit", qubits)};
  return add_gate(circuit, std::move(spec), std::move(angles), controls, control_values, label);
}

SharedCircuit& add_label(SharedCircuit& circuit, std::string_view name, py::handle qubits,
                         py::handle span) {
  const auto numbers = whole_numbers<int>("a qubit", qubits);
  const auto ops = whole_number<std::size_t>("span", span);
  circuit.edit().label(name, numbers, ops);
  return circuit;
}

void add_method(py::class_<SharedCircuit>& circuit_class, const Gate& gate) {
  const std::vector<std::string> names = argument_names(gate);
  const std::string name(gate.name);
  const std::string listed = py::str(py::str(", ").attr("join")(names));
  const auto method = [&gate, count = names.size(), usage = name + '(' + listed + ')'](
                          SharedCircuit& circuit, const py::args& args, py::handle controls,
                          py::handle control_values,
                          const std::optional<std::string>& label) -> SharedCircuit& {
    check_call(usage, count, args);
    std::vector<Expression> angles;
    for (std::size_t i = 0; i < gate.params.size(); ++i) {
      angles.push_back(angle_of(circuit, args[i]));
    }
    return add_gate(circuit, read_arguments(gate, args), std::move(angles), controls,
                    control_values, label);
  };
  const std::string doc = name + "(self, " + listed +
                          ", /, *, controls=None, control_values=None, label=None)\n\n" +
                          std::string(gate.summary);
  circuit_class.def(name.c_str(), method, "controls"_a = py::none(),
                    "control_values"_a = py::none(), "label"_a = py::none(),
                    py::return_value_policy::reference, doc.c_str());
}

void add_method(py::class_<SharedCircuit>& circuit_class, const ChannelType& type) {
  const std::string name(type.name);
  const std::string listed = channel_usage(type) + ", qubits";
  const auto method = [&type, usage = name + '(' + listed + ')'](SharedCircuit& circuit,
                                                                 const py::args& args) {
    check_call(usage, std::max<std::size_t>(type.params.size(), 1) + 1, args);
    ChannelSpec spec = channel_arguments(type, args[py::slice(0, -1, 1)]);
    spec.qubits = whole_numbers<int>("a qubit", args[args.size() - 1]);
    circuit.edit().channel(std::move(spec));
    return &circuit;
  };
  const std::string doc = name + "(self, " + listed + ", /)\n\n" + std::string(type.summary);
  circuit_class.def(name.c_str(), method, py::return_value_policy::reference, doc.c_str());
}

SharedCircuit& add_delay(SharedCircuit& circuit, std::optional<double> duration, py::handle qubits,
                         std::string_view unit) {
  DelayOp delay{{}, duration, time_unit_named(unit)};
  if (!qubits.is_none()) delay.qubits = whole_numbers<int>("a qubit", qubits);
  circuit.edit().delay(std::move(delay));
  return circuit;
}

SharedCircuit& add_readout_error(SharedCircuit& circuit, const py::object& matrix,
                                 py::handle clbits, py::handle variable) {
  ReadoutErrorOp op{readout_error_of(matrix), whole_numbers<int>("a classical bit", clbits),
                    variable_of(circuit, variable)};
  circuit.edit().readout_error(std::move(op));
  return circuit;
}

}  // namespace

std::string channel_usage(const ChannelType& type) {
  return join(type.params) +
         std::array{"", "paulis", "matrix", "matrices"}.at(static_cast<int>(type.payload));
}

ChannelSpec channel_arguments(const ChannelType& type, const py::tuple& args) {
  using Takes = ChannelType::Payload;
  ChannelSpec spec{std::string(type.name)};
  check_call(spec.gate + '(' + channel_usage(type) + ')',
             std::max<std::size_t>(type.params.size(), 1), args);
  for (std::size_t i = 0; i < type.params.size(); ++i) spec.params.push_back(py::float_(args[i]));
  if (type.payload == Takes::kMatrix) spec.matrices = {complex_numbers(type.name, true, args[0])};
  if (type.payload == Takes::kMatrices) {
    for (const py::object& matrix : py::list(args[0]).cast<std::vector<py::object>>()) {
      spec.matrices.push_back(complex_numbers(type.name, true, matrix));
    }
  }
  if (type.payload == Takes::kPaulis) {
    for (const auto& [pauli, probability] : py::dict(args[0])) {
      spec.paulis.push_back(py::str(pauli));
      spec.params.push_back(py::float_(py::reinterpret_borrow<py::object>(probability)));
    }
  }
  return spec;
}

std::vector<Complex> complex_numbers(std::string_view name, bool matrix, const py::object& value) {
  const py::array_t<Complex, py::array::c_style | py::array::forcecast> array(value);
  if (matrix ? array.ndim() != 2 || array.shape(0) != array.shape(1) : array.ndim() != 1) {
    throw InputError(std::string(name) + " takes " + (matrix ? "a square matrix" : "a vector") +
                     ", but got the shape " + std::string(py::str(array.attr("shape"))));
  }
  std::vector<Complex> numbers;
  kernels::cpu::reserve_more(numbers, array.size());
  numbers.assign(array.data(), array.data() + array.size());
  return numbers;
}

std::shared_ptr<const ReadoutError> readout_error_of(const py::object& matrix) {
  return std::make_shared<const ReadoutError>(
      probabilities_of(complex_numbers("a readout error", true, matrix)));
}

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

  auto circuit_class = py::reinterpret_borrow<py::class_<SharedCircuit>>(module.attr("Circuit"));
  circuit_class
      .def("append", &append_gate, "gate"_a, "qubits"_a, "params"_a = py::tuple(),
           "controls"_a = py::none(), "control_values"_a = py::none(), "label"_a = py::none(),
           py::return_value_policy::reference, "Adds a gate of the table by its name.")
      .def("label", &add_label, "name"_a, "qubits"_a, "span"_a = 1,
           py::return_value_policy::reference,
           "Names the last `span` ops as one gate on these qubits, for a noise model.")
      .def("delay", &add_delay, "duration"_a, "qubits"_a = py::none(), "unit"_a = "dt",
           py::return_value_policy::reference, "Lets qubits wait, which only a noise model sees.")
      .def("readout_error", &add_readout_error, "matrix"_a, "clbits"_a, "variable"_a = py::none(),
           py::return_value_policy::reference,
           "Records the value v of these classical bits as r with probability matrix[v][r].");

  py::options options;
  options.disable_function_signatures();  // They would show only *args.
  for (const Gate& gate : gate_table()) {
    add_method(circuit_class, gate);
    speed_up_plain_calls(circuit_class, gate);
  }
  for (const ChannelType& type : channel_table()) add_method(circuit_class, type);
}

}  // namespace qstride::python
