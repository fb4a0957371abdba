// qstride.Mitigator
#include "simulator/channel/mitigator.h"

#include <pybind11/stl.h>

#include "bindings/bindings.h"
#include "bindings/gil.h"
#include "bindings/integers.h"
#include "bindings/noise.h"
#include "bindings/observables.h"
#include "gates/spelling.h"

namespace qstride::python {
namespace {

using namespace py::literals;
using channel::Mitigator;

// Each takes the next bits, from bit 0 up.
Mitigator side_by_side_errors(const std::vector<std::shared_ptr<const ReadoutError>>& errors) {
  std::vector<ReadoutErrorOp> ops;
  int bits = 0;
  for (const auto& error : errors) {
    std::vector<int>& own = ops.emplace_back(ReadoutErrorOp{error, {}}).clbits;
    for (int i = 0; i < error->num_bits(); ++i) own.push_back(bits++);
  }
  return {bits, ops};
}

Mitigator from_matrices(const py::iterable& matrices) {
  std::vector<std::shared_ptr<const ReadoutError>> errors;
  for (const py::handle matrix : matrices) {
    errors.push_back(readout_error_of(py::reinterpret_borrow<py::object>(matrix)));
  }
  return side_by_side_errors(errors);
}

Mitigator from_rates(const std::vector<double>& up, const std::vector<double>& down) {
  if (up.size() != down.size()) {
    throw InputError("p1_given_0 has " + count_of(up.size(), "rate") + " and p0_given_1 has " +
                     std::to_string(down.size()) + "; give each one for each bit");
  }
  std::vector<std::shared_ptr<const ReadoutError>> errors;
  for (std::size_t i = 0; i < up.size(); ++i) {
    errors.push_back(
        std::make_shared<const ReadoutError>(std::vector{1 - up[i], up[i], down[i], 1 - down[i]}));
  }
  return side_by_side_errors(errors);
}

Mitigator from_noise(py::handle noise, py::handle qubits) {
  const auto model = noise_of(noise);
  if (!model) throw py::type_error("from_noise takes a noise model, not None");
  return Mitigator::of_model(*model, whole_numbers<int>("a qubit", qubits));
}

channel::Histogram histogram_of(py::handle counts) {
  channel::Histogram all;
  for (const auto& [bits, count] : py::dict(py::reinterpret_borrow<py::object>(counts))) {
    all.emplace_back(py::str(bits), py::float_(py::reinterpret_borrow<py::object>(count)));
  }
  return all;
}

py::dict mitigated(const Mitigator& self, py::handle counts,
                   const std::optional<std::vector<std::string>>& outcomes) {
  const channel::Histogram given = histogram_of(counts);
  const Progress progress = check_signals();
  py::dict result;
  for (const auto& [bits, value] :
       without_gil([&] { return self.probabilities(given, outcomes, progress); })) {
    result[py::str(bits)] = value;
  }
  return result;
}

py::tuple mitigated_expectation(const Mitigator& self, py::handle counts, py::handle observable) {
  const channel::Histogram given = histogram_of(counts);
  std::vector<double> values;
  std::vector<double> errors;
  for (const Observable& each : observables_of(observable)) {
    const channel::Estimate estimate = without_gil([&] { return self.expectation(given, each); });
    values.push_back(estimate.value);
    errors.push_back(estimate.standard_error);
  }
  return py::make_tuple(shaped_like(observable, values), shaped_like(observable, errors));
}

using PickledErrors = std::vector<std::pair<std::vector<double>, std::vector<int>>>;
using PickledMitigator = std::pair<int, PickledErrors>;

PickledMitigator pickle_mitigator(const Mitigator& self) {
  PickledErrors errors;
  for (const ReadoutErrorOp& op : self.errors()) errors.emplace_back(op.error->matrix(), op.clbits);
  return {self.num_bits(), errors};
}

Mitigator unpickle_mitigator(const PickledMitigator& pickled) {
  std::vector<ReadoutErrorOp> ops;
  for (const auto& [matrix, bits] : pickled.second) {
    ops.push_back({std::make_shared<const ReadoutError>(matrix), bits});
  }
  return {pickled.first, ops};
}

}  // namespace

void bind_mitigator(py::module_& module) {
  using Self = const Mitigator&;
  py::class_<Mitigator>(module, "Mitigator", "Undoes readout errors in counts.")
      .def(py::init(&from_matrices), "matrices"_a,
           "Each matrix, as [true][recorded], takes the next bits, from bit 0 up.")
      .def_static("from_rates", &from_rates, "p1_given_0"_a, "p0_given_1"_a,
                  "From each bit's chances of being misread.")
      .def_static("from_noise", &from_noise, "noise"_a, "qubits"_a,
                  "For counts whose bit i was read from qubits[i].")
      .def_static(
          "from_circuit",
          [](const SharedCircuit& circuit, py::handle noise) {
            return Mitigator::of_circuit(*with_errors(circuit.snapshot(), noise));
          },
          "circuit"_a, "noise"_a = py::none(), "For the counts of this circuit.")
      .def_property_readonly("num_bits", &Mitigator::num_bits)
      .def(
          "slogdet", [](Self self) { return std::pair(self.sign(), self.log_abs()); },
          "The sign and ln |det| of the readout matrix of all the bits.")
      .def("probabilities", &mitigated, "counts"_a, "outcomes"_a = py::none(),
           "Unbiased, and so perhaps negative. Beyond 16 bits, by default at the counted strings.")
      .def("expectation", &mitigated_expectation, "counts"_a, "observable"_a,
           "The value and the standard error of a sum of strings of Z on the bits.")
      .def("__repr__",
           [](Self self) { return "<Mitigator: " + count_of(self.num_bits(), "bit") + '>'; })
      .def(py::pickle(&pickle_mitigator, &unpickle_mitigator));
}

}  // namespace qstride::python
