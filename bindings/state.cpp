// qstride.State
#include "simulator/state.h"

#include <pybind11/complex.h>
#include <pybind11/numpy.h>
#include <pybind11/stl/filesystem.h>

#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "bindings/bindings.h"
#include "bindings/gil.h"
#include "bindings/integers.h"
#include "bindings/observables.h"
#include "bindings/shared_circuit.h"

namespace qstride::python {
namespace {

using namespace py::literals;

template <auto kGetter>
auto get(const State& state) {
  return without_gil([&] { return (state.*kGetter)(); });
}

std::string_view device(const State& state) { return to_string(get<&State::device>(state)); }

std::string_view precision(const State& state) { return to_string(get<&State::precision>(state)); }

// Hands the vector's memory to NumPy.
template <class T>
py::array_t<T> as_array(std::vector<T> values) {
  auto* owned = new std::vector<T>(std::move(values));
  const py::capsule owner(owned, [](void* vector) { delete static_cast<std::vector<T>*>(vector); });
  return py::array_t<T>(static_cast<py::ssize_t>(owned->size()), owned->data(), owner);
}

py::array amplitudes(const State& state, py::handle indices) {
  const auto numbers = whole_numbers<std::uint64_t>("an index", indices);
  return as_array(without_gil([&] { return state.amplitudes(numbers); }));
}

py::array probabilities(const State& state, py::handle qubits) {
  std::vector<int> numbers(get<&State::num_qubits>(state));
  std::iota(numbers.begin(), numbers.end(), 0);
  if (!qubits.is_none()) numbers = whole_numbers<int>("a qubit", qubits);
  return as_array(without_gil([&] { return state.probabilities(numbers); }));
}

py::object state_expectation(const State& state, py::handle observable) {
  const std::vector<Observable> observables = observables_of(observable);
  return shaped_like(observable,
                     without_gil([&] { return state.expectations(observables, check_signals()); }));
}

py::object sample(const State& state, py::handle shots, py::handle seed) {
  const std::uint64_t count = whole_number<std::uint64_t>("shots", shots, 0, kMaxShots);
  const auto number = optional_whole_number<std::uint64_t>("seed", seed);
  return to_python(without_gil([&] { return state.sample(count, number, check_signals()); }));
}

State& apply_circuit(State& state, const SharedCircuit& circuit, py::handle params) {
  const auto snapshot = bound(circuit, params);
  without_gil([&] { state.apply(*snapshot, check_signals()); });
  return state;
}

py::array numpy(const State& state) {
  const bool single = get<&State::precision>(state) == Precision::kSingle;
  state.raw_bytes();
  const std::vector shape(state.is_density_matrix() ? 2 : 1, std::size_t{1} << state.num_qubits());
  py::array array(py::dtype(single ? "complex64" : "complex128"), shape);
  const std::span out(static_cast<std::byte*>(array.mutable_data()),
                      static_cast<std::size_t>(array.nbytes()));
  without_gil([&] { state.copy_to(out, check_signals()); });
  return array;
}

void save(const State& state, const std::filesystem::path& path) {
  without_gil([&] { state.save(path, check_signals()); });
}

std::uintptr_t data_ptr(State& state) {
  return reinterpret_cast<std::uintptr_t>(without_gil([&] { return state.data(); }));
}

}  // namespace

void bind_state(py::module_& module) {
  py::class_<State>(module, "State", "A state vector or a density matrix that stays on its device.")
      .def_property_readonly("num_qubits", &get<&State::num_qubits>)
      .def_property_readonly("device", &device)
      .def_property_readonly("precision", &precision)
      .def_property_readonly("is_density_matrix", &State::is_density_matrix)
      .def_property_readonly("passes", &get<&State::passes>, "Those of the latest circuit.")
      .def_property_readonly(
          "timing_ms", [](const State& self) { return to_python(get<&State::timing_ms>(self)); },
          "The times of the latest circuit and the latest readout.")
      .def("amplitudes", &amplitudes, "indices"_a,
           "The amplitudes at these indices, whose least significant bit is qubit 0.")
      .def("probabilities", &probabilities, "qubits"_a = py::none(),
           "The marginal probabilities of these qubits, or of all; qubits[0] is the lowest bit.")
      .def("expectation", &state_expectation, "observable"_a,
           "The mean of a Pauli string or a weighted sum of them, or of each of several.")
      .def("sample", &sample, "shots"_a = RunOptions().shots, "seed"_a = py::none(),
           "Measures all qubits, without changing the state.")
      .def("apply", &apply_circuit, "circuit"_a, "params"_a = py::none(),
           py::return_value_policy::reference,
           "Applies a circuit's gates in place, and returns this state.")
      .def("numpy", &numpy, "A copy of the vector or the matrix in host memory, in natural order.")
      .def("save", &save, "path"_a, "Streams the amplitudes to a .npy file, whole or not at all.")
      .def("data_ptr", &data_ptr,
           "Restores natural order in place, and returns the address in the device's memory.")
      .def("__repr__", [](const State& self) {
        return py::str("<State: {}{} qubits on the {} in {} precision>")
            .format(self.is_density_matrix() ? "a density matrix of " : "",
                    get<&State::num_qubits>(self), device(self), precision(self));
      });
}

}  // namespace qstride::python
