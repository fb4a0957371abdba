// What channels add to Circuit and NoiseModel, and qstride.context_test.
#include <pybind11/stl.h>

#include "bindings/bindings.h"
#include "bindings/channel/arrays.h"
#include "bindings/gil.h"
#include "bindings/integers.h"
#include "bindings/noise.h"
#include "circuits/rules.h"
#include "simulator/channel/circuit.h"
#include "simulator/channel/context.h"
#include "simulator/channel/device.h"
#include "simulator/channel/forms.h"

namespace qstride::python {
namespace {

using namespace py::literals;
using Reals = channel::ArrayView<double>;

SharedCircuit& append_channel(SharedCircuit& circuit, const Channel& added, py::handle qubits) {
  const std::vector<int> places = whole_numbers<int>("a qubit", qubits);
  check_some_qubits(places.size());
  ChannelSpec spec = without_gil([&] { return channel::to_spec(added, places); });
  circuit.edit().channel(std::move(spec));
  return circuit;
}

py::dict circuit_figures(const SharedCircuit& circuit, py::handle noise) {
  const auto noisy = with_errors(circuit.snapshot(), noise);
  const auto all = without_gil([&] { return channel::circuit_slogdet(*noisy); });
  return py::dict(
      "sign"_a = all.sign, "log_abs"_a = all.log_abs, "mean_log_abs"_a = all.mean_log_abs,
      "regular_mean_log_abs"_a = all.regular_mean_log_abs, "condition"_a = all.condition,
      "unitarity"_a = all.unitarity, "channels"_a = all.channels,
      "distinct_channels"_a = all.distinct_channels, "singular_op"_a = all.singular_op);
}

py::list model_figures(const Shared<NoiseModel>& model) {
  const auto rules = model.snapshot();
  py::list rows;
  for (const channel::GateFigures& row :
       without_gil([&] { return channel::gate_figures(*rules); })) {
    rows.append(py::dict("gate"_a = row.gate, "qubits"_a = row.qubits,
                         "num_qubits"_a = row.num_qubits, "sign"_a = row.sign,
                         "log_abs"_a = row.log_abs, "condition"_a = row.condition,
                         "unitarity"_a = row.unitarity, "process_fidelity"_a = row.process_fidelity,
                         "average_fidelity"_a = row.average_fidelity));
  }
  return rows;
}

py::dict test_context(const Reals& repeats, const std::optional<Reals>& probabilities,
                      const std::optional<Reals>& counts, const std::optional<Reals>& shots,
                      double significance) {
  if (probabilities.has_value() == counts.has_value()) {
    throw py::type_error("context_test takes either probabilities or counts");
  }
  const channel::ContextData data{repeats, counts ? *counts : *probabilities, counts.has_value(),
                                  shots};
  const auto test = without_gil([&] { return channel::context_test(data, significance); });
  return py::dict("verdict"_a = to_string(test.verdict), "p_value"_a = test.p_value,
                  "chi_squared"_a = test.chi_squared,
                  "degrees_of_freedom"_a = test.degrees_of_freedom, "slope"_a = test.slope,
                  "slope_deviation"_a = test.slope_deviation, "intercept"_a = test.intercept,
                  "log_abs"_a = test.log_abs, "deviations"_a = test.deviations,
                  "used"_a = test.used);
}

}  // namespace

void bind_analysis(py::module_& module) {
  py::reinterpret_borrow<py::class_<SharedCircuit>>(module.attr("Circuit"))
      .def("channel", &append_channel, "channel"_a, "qubits"_a, py::return_value_policy::reference,
           "Adds a Channel, as a Kraus set.")
      .def(
          "slogdet",
          [](const SharedCircuit& self, py::handle noise) {
            const py::dict all = circuit_figures(self, noise);
            return py::make_tuple(all["sign"], all["log_abs"]);
          },
          "noise"_a = py::none(), "The sign and ln |det| of the whole circuit's superoperator.")
      .def("figures", &circuit_figures, "noise"_a = py::none(),
           "Those of slogdet, with a mean that cannot overflow, the unitarity, and more.");
  py::reinterpret_borrow<py::class_<Shared<NoiseModel>>>(module.attr("NoiseModel"))
      .def("figures", &model_figures, "A dict for each gate, with the figures of its errors.");
  module.def("context_test", &test_context, "repeats"_a, "probabilities"_a = py::none(),
             py::kw_only(), "counts"_a = py::none(), "shots"_a = py::none(),
             "significance"_a = 0.01,
             "Tests whether ln |det| of the outcomes is linear in the number of repeats.");
}

}  // namespace qstride::python
