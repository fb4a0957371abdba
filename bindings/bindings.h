// The parts of the extension module, in the order in which they must be added.
#pragma once

#include <pybind11/pybind11.h>

#include "bindings/shared_circuit.h"
#include "circuits/circuit.h"
#include "simulator/result.h"

namespace qstride::python {

namespace py = pybind11;

void bind_action(py::module_& module);
void bind_expression(py::module_& module);
void bind_circuit(py::module_& module);
void bind_cirq(py::module_& module);
void bind_dynamic(py::module_& module);
void bind_gates(py::module_& module);
void bind_gradient(py::module_& module);
void bind_noise(py::module_& module);
void bind_channel(py::module_& module);
void bind_channel_rows(py::module_& module);
void bind_analysis(py::module_& module);
void bind_mitigator(py::module_& module);
void bind_observables(py::module_& module);
void bind_pictures(py::module_& module);
void bind_progress(py::module_& module);
void bind_result(py::module_& module);
void bind_state(py::module_& module);
void bind_simulator(py::module_& module);
void bind_system(py::module_& module);
void bind_tensor(py::module_& parent);

// Its names are the circuit's variables, or else parameters.
Expression parse_in(const SharedCircuit& circuit, py::handle text);

// From a number, an Expression or the text of one.
Expression angle_of(const SharedCircuit& circuit, py::handle value);

// The index of the variable of this name, or kClbits for None.
int variable_of(const SharedCircuit& circuit, py::handle name);

// From a Parameter or its name.
std::string parameter_name(py::handle key);

// As json.dumps, but also for complex numbers, ranges, dates, and NumPy's arrays and scalars.
std::string json_text(py::handle data, const char* what);

// The names of its parameters, or else of its payload.
std::string channel_usage(const ChannelType& type);

// From the parameters of a channel, or its payload. The qubits are left out.
ChannelSpec channel_arguments(const ChannelType& type, const py::tuple& args);

// From a square matrix, row by row, or from a vector. Errors say that `name` takes it.
std::vector<Complex> complex_numbers(std::string_view name, bool matrix, const py::object& value);

// From a square array.
std::shared_ptr<const ReadoutError> readout_error_of(const py::object& matrix);

// With `params`, which is None, a mapping or one row, over the default values.
SharedCircuit::Snapshot bound(const SharedCircuit& circuit, py::handle params);

py::list actions(const Circuit& circuit);
py::dict to_python(const Timing& timing);
py::object to_python(Result result, int threads);  // They unpack its samples.

// Wraps the method that Circuit already has for this gate.
void speed_up_plain_calls(py::handle circuit_class, const Gate& gate);

}  // namespace qstride::python
