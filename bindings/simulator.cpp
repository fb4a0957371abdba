// qstride.Simulator and qstride.Plan
#include "simulator/simulator.h"

#include <pybind11/stl.h>

#include <cstdint>
#include <string_view>
#include <utility>

#include "bindings/bindings.h"
#include "bindings/gil.h"
#include "bindings/integers.h"
#include "bindings/shared_circuit.h"

namespace qstride::python {
namespace {

using namespace py::literals;

Simulator make_simulator(std::string_view device, std::string_view precision, py::handle threads,
                         bool tensor_cores) {
  const Options options{.device = parse_device(device),
                        .precision = parse_precision(precision),
                        .threads = whole_number("threads", threads, 0, kMaxThreads),
                        .tensor_cores = tensor_cores};
  return without_gil([&] { return Simulator(options); });
}

py::object run(const Simulator& simulator, const SharedCircuit& circuit, py::handle shots,
               py::handle seed, py::handle params) {
  RunOptions options;
  options.shots = whole_number<std::uint64_t>("shots", shots, 0, kMaxShots);
  options.seed = optional_whole_number<std::uint64_t>("seed", seed);
  options.progress = check_signals();
  const auto snapshot = bound(circuit, params);
  return to_python(without_gil([&] { return simulator.run(*snapshot, options); }));
}

State state(const Simulator& simulator, const SharedCircuit& circuit, py::handle params) {
  const auto snapshot = bound(circuit, params);
  return without_gil([&] { return simulator.state(*snapshot, check_signals()); });
}

PlanSummary plan(const Simulator& simulator, const SharedCircuit& circuit, py::handle params) {
  const auto snapshot = bound(circuit, params);
  return without_gil([&] { return simulator.plan(*snapshot); });
}

void bind_plan(py::module_& module) {
  using Self = const PlanSummary&;
  py::class_<PlanSummary>(module, "Plan", "What a run would do.")
      .def_readonly("num_qubits", &PlanSummary::num_qubits)
      .def_property_readonly("device", [](Self self) { return to_string(self.device); })
      .def_property_readonly("precision", [](Self self) { return to_string(self.precision); })
      .def_readonly("gates", &PlanSummary::gates)
      .def_readonly("blocks", &PlanSummary::blocks)
      .def_readonly("passes", &PlanSummary::passes)
      .def_readonly("full_passes", &PlanSummary::full_passes,
                    "Memory traffic, where 1 reads and writes the whole state once.")
      .def_readonly("bytes_needed", &PlanSummary::bytes_needed)
      .def_readonly("bytes_free", &PlanSummary::bytes_free)
      .def_property_readonly("fits", &PlanSummary::fits)
      .def_readonly("planning_ms", &PlanSummary::planning_ms)
      .def_readonly("floor_ms", &PlanSummary::floor_ms,
                    "On a GPU, the time of that traffic at the rate of a copy.")
      .def("__repr__", [](Self self) {
        return py::str("<Plan: {} gates in {} passes on the {}, {}>")
            .format(self.gates, self.passes, to_string(self.device),
                    format_bytes(self.bytes_needed));
      });
}

}  // namespace

void bind_simulator(py::module_& module) {
  bind_plan(module);
  using Self = const Simulator&;
  py::class_<Simulator>(module, "Simulator", "Runs circuits. One may serve many threads.")
      .def(py::init(&make_simulator), "device"_a = "auto", "precision"_a = "double", py::kw_only(),
           "threads"_a = 0, "tensor_cores"_a = true)
      .def_property_readonly("device", [](Self self) { return to_string(self.options().device); })
      .def_property_readonly("precision",
                             [](Self self) { return to_string(self.options().precision); })
      .def("run", &run, "circuit"_a, "shots"_a = RunOptions().shots, "seed"_a = py::none(),
           "params"_a = py::none(),
           "Samples the circuit's measurements, or all qubits if it has none.")
      .def("state", &state, "circuit"_a, "params"_a = py::none(),
           "The state before the circuit's final measurements.")
      .def("plan", &plan, "circuit"_a, "params"_a = py::none(),
           "Plans a run, without allocating or running.")
      .def("__repr__", [](Self self) {
        return py::str("Simulator(device={!r}, precision={!r})")
            .format(to_string(self.options().device), to_string(self.options().precision));
      });
}

}  // namespace qstride::python
