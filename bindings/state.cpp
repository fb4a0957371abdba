// qstride.State
#include "simulator/state.h"

#include <pybind11/complex.h>
#include <pybind11/numpy.h>
#include <pybind11/stl/filesystem.h>

#include <array>
#include <cstdint>
#include <memory>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "bindings/bindings.h"
#include "bindings/gil.h"
#include "bindings/integers.h"
#include "bindings/numpy_array.h"
#include "bindings/observables.h"
#include "bindings/shared_circuit.h"
#include "bindings/state_arrays.h"
#include "kernels/cpu/pages.h"
#include "simulator/ranks/agreement.h"
#include "simulator/ranks/job.h"
#include "simulator/simulator.h"

namespace qstride::python {
namespace {

using namespace py::literals;

template <auto kGetter>
auto get(const State& state) {
  return without_gil([&] { return (state.*kGetter)(); });
}

std::string_view device(const State& state) { return to_string(get<&State::device>(state)); }

std::string_view precision(const State& state) { return to_string(state.precision()); }

// Hands the vector's memory to NumPy.
template <class T>
py::array_t<T> as_array(std::vector<T> values) {
  auto* owned = new std::vector<T>(std::move(values));
  const py::capsule owner(owned, [](void* vector) { delete static_cast<std::vector<T>*>(vector); });
  return py::array_t<T>(std::ssize(*owned), owned->data(), owner);
}

// An array with so many axes of 2^qubits, which `write` fills without the GIL. Its memory is taken
// only once the qubits have been checked, and is not cleared.
template <class T, class Write>
py::array_t<T> written_array(int axes, std::size_t qubits, Write write) {
  std::unique_ptr<std::byte[]> memory;
  without_gil([&] {
    write([&](std::size_t count) {
      memory = std::make_unique_for_overwrite<std::byte[]>(count * sizeof(T));
      kernels::cpu::ask_for_huge_pages(memory.get(), count * sizeof(T));
      return reinterpret_cast<T*>(memory.get());
    });
  });
  const py::capsule owner(memory.get(),
                          [](void* first) { delete[] static_cast<std::byte*>(first); });
  const auto* const first = reinterpret_cast<T*>(memory.release());
  return py::array_t<T>(std::vector(axes, py::ssize_t{1} << qubits), first, owner);
}

py::array amplitudes(const State& state, py::handle indices) {
  const auto numbers = whole_numbers<std::uint64_t>("an index", indices);
  return as_array(without_gil([&] { return state.amplitudes(numbers); }));
}

std::vector<int> qubits_or_all(const State& state, py::handle qubits) {
  if (!qubits.is_none()) return whole_numbers<int>("a qubit", qubits);
  std::vector<int> numbers(state.num_qubits());
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

py::array reduced(const State& state, py::handle qubits) {
  const std::vector<int> numbers = qubits_or_all(state, qubits);
  return written_array<Complex>(2, numbers.size(), [&](const auto& room) {
    state.write_reduced(numbers, room, check_signals());
  });
}

double entropy(const State& state, py::handle qubits) {
  const std::vector<int> numbers = qubits_or_all(state, qubits);
  return without_gil([&] { return state.entropy(numbers, check_signals()); });
}

// An array becomes a state for the call: in double, and where the array is.
template <auto kMeasure>
auto compare(const State& state, py::handle other) {
  const auto measure = [&](const State& second) {
    return (state.*kMeasure)(second, check_signals());
  };
  if (py::isinstance<State>(other)) {
    const auto& second = other.cast<const State&>();
    return without_gil([&] { return measure(second); });
  }
  if (other.is_none()) throw py::type_error("other is a State, an array or a .npy file, not None");
  const auto array = initial_state_of(other, 0);
  return without_gil([&] {
    const Simulator simulator(
        {.device = array->on_gpu() ? Device::kGpu : Device::kCpu, .ranks = state.options().ranks});
    return measure(
        simulator.state(Circuit(array->num_qubits()), check_signals(), Method::kAuto, array.get()));
  });
}

py::object state_variance(const State& state, py::handle observable) {
  const std::vector<Observable> observables = observables_of(observable);
  return shaped_like(observable,
                     without_gil([&] { return state.variances(observables, check_signals()); }));
}

py::array probabilities(const State& state, py::handle qubits) {
  const std::vector<int> numbers = qubits_or_all(state, qubits);
  return written_array<double>(1, numbers.size(),
                               [&](const auto& room) { state.write_probabilities(numbers, room); });
}

py::object state_expectation(const State& state, py::handle observable) {
  const std::vector<Observable> observables = observables_of(observable);
  return shaped_like(observable,
                     without_gil([&] { return state.expectations(observables, check_signals()); }));
}

py::object sample(const State& state, py::handle shots, py::handle seed) {
  const std::uint64_t count = whole_number<std::uint64_t>("shots", shots, 0, kMaxShots);
  const auto number = optional_whole_number<std::uint64_t>("seed", seed);
  return to_python(without_gil([&] { return state.sample(count, number, check_signals()); }),
                   state.options().threads);
}

State& apply_circuit(State& state, const SharedCircuit& circuit, py::handle params) {
  const auto snapshot = bound(circuit, params);
  without_gil([&] { state.apply(*snapshot, check_signals()); });
  return state;
}

py::array numpy(const State& state) {
  const auto bytes = static_cast<double>(state.raw_bytes());
  // NumPy would grant each rank of a host an array that only one of them can fill.
  if (const Options& options = state.options(); starts_job(options)) {
    without_gil([&] {
      as_job(options, "numpy", std::tie(),
             [&] { require_room_on_ranks(options, Device::kCpu, bytes); });
    });
  }
  const std::array<std::int64_t, 2> shape{std::int64_t{1} << state.num_qubits(),
                                          std::int64_t{1} << state.num_qubits()};
  py::array array =
      numpy_array(state.precision() == Precision::kSingle ? py::dtype::of<std::complex<float>>()
                                                          : py::dtype::of<std::complex<double>>(),
                  std::span(shape).first(state.is_density_matrix() ? 2 : 1));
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
      .def_property_readonly("shards", &get<&State::shards>,
                             "Into how many parts MPI ranks cut it.")
      .def_property_readonly("passes", &get<&State::passes>, "Those of the latest circuit.")
      .def_property_readonly(
          "timing_ms", [](const State& self) { return to_python(get<&State::timing_ms>(self)); },
          "The times of the latest circuit and the latest readout. It waits for the device.")
      .def("amplitudes", &amplitudes, "indices"_a,
           "The amplitudes at these indices, whose least significant bit is qubit 0.")
      .def("probabilities", &probabilities, "qubits"_a = py::none(),
           "The marginal probabilities of these qubits, or of all; qubits[0] is the lowest bit.")
      .def("expectation", &state_expectation, "observable"_a,
           "The mean of a Pauli string or a weighted sum of them, or of each of several.")
      .def("variance", &state_variance, "observable"_a, "The variance of the same.")
      .def("reduced", &reduced, "qubits"_a = py::none(),
           "The density matrix of these qubits, or of all; qubits[0] is the lowest bit.")
      .def("entropy", &entropy, "qubits"_a = py::none(),
           "The von Neumann entropy of these qubits, or of all, in bits.")
      .def("overlap", &compare<&State::overlap>, "other"_a,
           "<self|other>, with a state or an array.")
      .def("fidelity", &compare<&State::fidelity>, "other"_a,
           "|<self|other>|^2, or Uhlmann's fidelity where either is a density matrix.")
      .def("sample", &sample, "shots"_a = RunOptions().shots, "seed"_a = py::none(),
           "Measures all qubits, without changing the state.")
      .def("apply", &apply_circuit, "circuit"_a, "params"_a = py::none(),
           py::return_value_policy::reference,
           "Applies a circuit's gates in place, and returns this state.")
      .def("numpy", &numpy, "A copy of the vector or the matrix in host memory, in natural order.")
      .def("save", &save, "path"_a, "Streams the amplitudes to a .npy file, whole or not at all.")
      .def("data_ptr", &data_ptr,
           "Restores natural order in place, and returns the address in the device's memory.")
      .def("__dlpack__", &to_dlpack, py::kw_only(), "stream"_a = py::none(),
           "max_version"_a = py::none(), "dl_device"_a = py::none(), "copy"_a = py::none(),
           "The amplitudes in place and in natural order, for from_dlpack.")
      .def("__dlpack_device__", &dlpack_device)
      .def("__repr__", [](const State& self) {
        return py::str("<State: {}{} qubits on the {} in {} precision>")
            .format(self.is_density_matrix() ? "a density matrix of " : "",
                    get<&State::num_qubits>(self), device(self), precision(self));
      });
}

}  // namespace qstride::python
