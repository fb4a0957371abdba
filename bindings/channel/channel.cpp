// qstride.Channel
#include <pybind11/stl.h>

#include <string>
#include <vector>

#include "bindings/bindings.h"
#include "bindings/channel/arrays.h"
#include "bindings/gil.h"
#include "bindings/integers.h"
#include "bindings/noise.h"
#include "gates/spelling.h"
#include "simulator/channel/circuit.h"
#include "simulator/channel/figures.h"
#include "simulator/channel/forms.h"

namespace qstride::python {
namespace {

using namespace py::literals;
using channel::Array;
using channel::ArrayView;
using Release = py::call_guard<py::gil_scoped_release>;

Channel of_circuit(const SharedCircuit& circuit, py::handle noise, py::handle params) {
  const auto noisy = with_errors(bound(circuit, params), noise);
  const Progress progress = check_signals();
  return without_gil([&] { return channel::from_circuit(*noisy, progress); });
}

py::tuple determinants(const Channel& self, bool with_condition) {
  const auto& [sign, log_abs, condition] = *without_gil([&] { return &self.slogdet(); });
  if (with_condition) return py::make_tuple(sign, log_abs, condition);
  return py::make_tuple(sign, log_abs);
}

Channel composed(const Channel& self, const Channel& next, py::handle qubits) {
  const auto places = qubits.is_none() ? std::vector<int>{} : whole_numbers<int>("a qubit", qubits);
  return without_gil([&] { return self.compose(next, places); });
}

Channel raised(const Channel& self, py::handle exponent) {
  const int count = whole_number<int>("the exponent", exponent);
  return without_gil([&] { return self.power(count); });
}

Channel traced(const Channel& self, py::handle qubits,
               const std::optional<ArrayView<Complex>>& state) {
  const std::vector<int> places = whole_numbers<int>("a qubit", qubits);
  return without_gil([&] { return self.partial_trace(places, state); });
}

// A channel, or the matrix of a unitary.
template <auto kFidelity>
Array<double> fidelity(const Channel& self, py::handle given) {
  std::optional<Channel> target;
  if (py::isinstance<Channel>(given)) {
    target = given.cast<Channel>();
  } else if (!given.is_none()) {
    target = channel::from_unitary(given.cast<ArrayView<Complex>>());
  }
  return without_gil([&] { return kFidelity(self, target); });
}

std::int64_t batch_length(const Channel& self) {
  if (self.shape().empty()) throw py::type_error("this is one channel, not a batch");
  return self.shape()[0];
}

Channel batch_element(const Channel& self, py::handle given) {
  const std::int64_t length = batch_length(self);
  const auto index = whole_number<std::int64_t>("the index", given);
  if (index < -length || index >= length) {
    throw py::index_error("the index is " + std::to_string(index) + ", but the batch has " +
                          count_of(length, "element"));
  }
  return without_gil([&] { return self.at(index < 0 ? index + length : index); });
}

py::tuple shape_of(const Channel& self) { return py::cast(self.shape()); }

Channel unpickled(const py::tuple& pickled) {
  const auto figure = [&](int i) { return Array(pickled[i].cast<ArrayView<double>>()); };
  return Channel(figure(0), channel::Determinants{figure(1), figure(2), figure(3)});
}

void add_forms(py::class_<Channel>& type) {
  type.def_static(
          "identity",
          [](py::handle width) {
            return Channel::identity(whole_number<int>("num_qubits", width));
          },
          "num_qubits"_a = 1)
      .def_static("from_kraus", &channel::from_kraus, "matrices"_a, Release())
      .def_static("from_unitary", &channel::from_unitary, "matrix"_a, Release())
      .def_static("from_superoperator", &channel::from_superoperator, "matrix"_a, Release())
      .def_static("from_choi", &channel::from_choi, "matrix"_a, Release())
      .def_static("from_ptm", &channel::from_ptm, "matrix"_a, Release())
      .def_static("from_circuit", &of_circuit, "circuit"_a, py::kw_only(), "noise"_a = py::none(),
                  "params"_a = py::none(), "All that comes before the final measurements.")
      .def_static(
          "stack", [](const std::vector<Channel>& all) { return Channel::stack(all); },
          "channels"_a, Release(), "A batch of these, along a new first axis.")
      .def("to_kraus", &channel::to_kraus, Release(), "Orthogonal matrices, the heaviest first.")
      .def("to_superoperator", &channel::to_superoperator, Release(),
           "It acts on a density matrix whose columns are stacked.")
      .def("to_choi", &channel::to_choi, Release(), "The input is the higher index.")
      .def("to_ptm", &channel::to_ptm, Release(), "The Pauli transfer matrix.");
}

void add_algebra(py::class_<Channel>& type) {
  type.def("compose", &composed, "next"_a, "qubits"_a = py::none(),
           "This and then `next`, which may act on some of the qubits.")
      .def(
          "__matmul__",
          [](const Channel& self, const Channel& first) { return first.compose(self); },
          py::is_operator(), Release())
      .def("power", &raised, "exponent"_a)
      .def("__pow__", &raised)
      .def("inverse", &Channel::inverse, Release(), "It is completely positive only if unitary.")
      .def("tensor", &Channel::tensor, "low"_a, Release(), "`low` takes the lowest qubits.")
      .def("partial_trace", &traced, "qubits"_a, "state"_a = py::none(),
           "What is left if these qubits start in `state`, or fully mixed, and are thrown away.")
      .def("twirled", &channel::twirled, Release(), "The Pauli channel that twirling makes of it.")
      .def("apply", &Channel::apply, "state"_a, Release(), "To a density matrix, or a batch.");
}

void add_figures(py::class_<Channel>& type) {
  const auto tolerance = "atol"_a = channel::kChannelTolerance;
  type.def("slogdet", &determinants, py::kw_only(), "condition"_a = false,
           "The sign and ln |det| of the superoperator: 0 and -inf if rounding swamps them.")
      .def("is_cp", &channel::is_cp, tolerance, Release())
      .def("is_tp", &channel::is_tp, tolerance, Release())
      .def("is_cptp", &channel::is_cptp, tolerance, Release())
      .def("process_fidelity", &fidelity<channel::process_fidelity>, "target"_a = py::none())
      .def("average_fidelity", &fidelity<channel::average_fidelity>, "target"_a = py::none())
      .def("unitarity", py::overload_cast<const Channel&>(&channel::unitarity), Release(),
           "|det|^(2 / (4^k - 1)).")
      .def("frobenius_unitarity", &channel::frobenius_unitarity, Release(),
           "The unitarity that purity benchmarking measures.")
      .def("rules_out_markovian", &channel::rules_out_markovian, Release(), "Whether det < 0.")
      .def("non_markovianity", &channel::non_markovianity, Release(),
           "The sum of the rises of |det| along the batch's last axis, which is time.")
      .def("outcome_probabilities", &channel::outcome_probabilities, Release(),
           "Entry [effect][input], for the states 0, 1, + and +i of each qubit.")
      .def(
          "cancellation",
          [](const Channel& self) {
            auto [weights, overhead] = channel::cancellation(self);
            return std::pair(std::move(weights), std::move(overhead));
          },
          Release(), "The weights of the Paulis that undo a Pauli channel, and their overhead.");
}

}  // namespace

void bind_channel(py::module_& module) {
  py::class_<Channel> type(module, "Channel", "A channel on up to 5 qubits, or a batch of them.");
  add_forms(type);
  add_algebra(type);
  add_figures(type);
  type.def_property_readonly("num_qubits", &Channel::num_qubits)
      .def_property_readonly("shape", &shape_of, "Of the batch; () for one channel.")
      .def("__len__", &batch_length)
      .def("__bool__", [](const Channel& /*self*/) { return true; })
      .def("__getitem__", &batch_element)
      .def("__repr__",
           [](const Channel& self) {
             const std::string batch =
                 self.shape().empty() ? "" : ", batch " + std::string(py::str(shape_of(self)));
             return "<Channel: " + count_of(self.num_qubits(), "qubit") + batch + '>';
           })
      .def(py::pickle(
          [](const Channel& self) -> py::tuple {
            return py::make_tuple(self.real_form()) + determinants(self, true);
          },
          &unpickled));
}

}  // namespace qstride::python
