// qstride.Simulator and qstride.Plan
#include "simulator/simulator.h"

#include <pybind11/stl.h>

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "bindings/bindings.h"
#include "bindings/gil.h"
#include "bindings/gpu_rows.h"
#include "bindings/gradient.h"
#include "bindings/integers.h"
#include "bindings/noise.h"
#include "bindings/observables.h"
#include "bindings/parameters.h"
#include "bindings/shared_circuit.h"
#include "bindings/state_arrays.h"
#include "circuits/noise/apply.h"

namespace qstride::python {
namespace {

using namespace py::literals;

Simulator make_simulator(std::string_view device, std::string_view precision, py::handle threads,
                         bool tensor_cores, std::string_view ranks) {
  const Options options{.device = parse_device(device),
                        .precision = parse_precision(precision),
                        .threads = whole_number("threads", threads, 0, kMaxThreads),
                        .tensor_cores = tensor_cores,
                        .ranks = parse_ranks(ranks)};
  return without_gil([&] { return Simulator(options); });
}

RunOptions run_options(const Simulator& simulator, py::handle shots, py::handle seed,
                       py::handle noise, std::string_view method, py::handle observables,
                       py::handle initial_state) {
  RunOptions options;
  options.shots = whole_number<std::uint64_t>("shots", shots, 0, kMaxShots);
  options.seed = optional_whole_number<std::uint64_t>("seed", seed);
  options.noise = noise_of(noise);
  options.method = parse_method(method);
  options.observables = observables_of(observables);
  options.initial = initial_state_of(initial_state, simulator.options().threads);
  options.progress = check_signals();
  return options;
}

py::object run(const Simulator& simulator, const SharedCircuit& circuit, py::handle shots,
               py::handle seed, py::handle params, py::handle noise, std::string_view method,
               py::handle observables, py::handle initial_state) {
  const RunOptions options =
      run_options(simulator, shots, seed, noise, method, observables, initial_state);
  const int threads = simulator.options().threads;
  if (!has_parameters(circuit, params)) {
    const auto snapshot = circuit.snapshot();
    Result result = without_gil([&] { return simulator.run(*snapshot, options); });
    warn(result.warnings);
    return to_python(std::move(result), threads);
  }
  const Params given(circuit, params);
  const SweepResult sweep =
      without_gil([&] { return simulator.sweep(given.ansatz(), given.rows(), options); });
  warn(sweep.all.warnings);
  if (!given.batched()) return to_python(sweep.row(0), threads);
  py::list results;
  for (std::size_t row = 0; row < sweep.rows; ++row)
    results.append(to_python(sweep.row(row), threads));
  return results;
}

py::object expectation(const Simulator& simulator, const SharedCircuit& circuit,
                       py::handle observable, py::handle params, py::handle noise,
                       std::string_view method, py::handle shots, py::handle seed,
                       bool standard_error, py::handle initial_state) {
  const RunOptions options =
      run_options(simulator, shots, seed, noise, method, observable, initial_state);
  const auto snapshot = circuit.snapshot();
  std::optional<Params> given;
  if (has_parameters(circuit, params)) given.emplace(circuit, params);
  const Result result = without_gil([&] {
    return given ? simulator.sweep_expectations(given->ansatz(), given->rows(), options).all
                 : simulator.expectations(*snapshot, options);
  });
  warn(result.warnings);
  const auto shaped = [&](std::span<const double> values) {
    if (!given || !given->batched()) return shaped_like(observable, values);
    return shaped_like(observable, values, given->rows().size(), options.observables.size());
  };
  if (!standard_error) return shaped(result.expectations);
  return py::make_tuple(shaped(result.expectations), shaped(result.standard_errors));
}

py::object variance(const py::object& self, py::handle circuit, py::handle observable,
                    py::handle params, py::handle noise, bool standard_error,
                    const py::kwargs& options) {
  const py::cpp_function means([&](py::handle moments) {
    return self.attr("expectation")(circuit, moments, params, noise, "standard_error"_a = true,
                                    **options);
  });
  return variance_by(means, observable, standard_error);
}

py::object gradient(const Simulator& simulator, const SharedCircuit& circuit, py::handle observable,
                    py::handle params, py::handle noise, std::string_view method, py::handle wrt,
                    py::handle cotangent, py::handle shots, py::handle seed,
                    py::handle initial_state) {
  const RunOptions options =
      run_options(simulator, shots, seed, noise, method, observable, initial_state);
  return differentiate(simulator, Params(circuit, params), options, observable, wrt, cotangent);
}

py::object on_gpu(const Simulator& simulator, const SharedCircuit& circuit, py::handle observable,
                  py::handle table, py::handle cotangent, py::handle wrt, py::handle noise,
                  std::string_view method, py::handle shots, py::handle seed,
                  py::handle initial_state) {
  const RunOptions options =
      run_options(simulator, shots, seed, noise, method, observable, initial_state);
  return run_on_gpu(simulator, *circuit.ansatz(), options, observable, table, cotangent, wrt);
}

State state(const Simulator& simulator, const SharedCircuit& circuit, py::handle params,
            py::handle noise, std::string_view method, py::handle initial_state) {
  const auto initial = initial_state_of(initial_state, simulator.options().threads);
  const Method chosen = parse_method(method);
  if (noise.is_none() && !initial && has_parameters(circuit, params)) {
    const Params given(circuit, params);
    return without_gil(
        [&] { return simulator.state(given.ansatz(), given.rows(), check_signals(), chosen); });
  }
  auto snapshot = bound(circuit, params);
  if (const auto model = noise_of(noise)) {
    const KeepNoise keep = initial ? KeepNoise::kAll : KeepNoise::kOfState;
    NoisyCircuit noisy = without_gil([&] { return apply_noise(*model, *snapshot, keep); });
    warn(noisy.warnings);
    snapshot = std::make_shared<const Circuit>(std::move(noisy.circuit));
  }
  return without_gil(
      [&] { return simulator.state(*snapshot, check_signals(), chosen, initial.get()); });
}

PlanSummary plan(const Simulator& simulator, const SharedCircuit& circuit, py::handle params,
                 py::handle noise, std::string_view method, py::handle shots,
                 py::handle observables, py::handle initial_state, py::handle ranks,
                 const std::optional<std::string>& card) {
  const RunOptions options =
      run_options(simulator, shots, py::none(), noise, method, observables, initial_state);
  const Cluster cluster{
      ranks.is_none() ? 0 : whole_number<int>("ranks", ranks, 1, kMaxPlannedRanks),
      card.value_or("")};
  const auto snapshot = bound(circuit, params);
  PlanSummary summary = without_gil([&] { return simulator.plan(*snapshot, options, cluster); });
  warn(summary.warnings);
  return summary;
}

void bind_plan(py::module_& module) {
  using Self = const PlanSummary&;
  py::class_<PlanSummary>(module, "Plan", "What a run would do.")
      .def_readonly("num_qubits", &PlanSummary::num_qubits)
      .def_property_readonly("device", [](Self self) { return to_string(self.device); })
      .def_property_readonly("precision", [](Self self) { return to_string(self.precision); })
      .def_property_readonly("method", [](Self self) { return to_string(self.method); })
      .def_readonly("gates", &PlanSummary::gates)
      .def_readonly("blocks", &PlanSummary::blocks)
      .def_readonly("passes", &PlanSummary::passes)
      .def_readonly("full_passes", &PlanSummary::full_passes,
                    "Memory traffic, where 1 reads and writes the whole state once.")
      .def_readonly("shards", &PlanSummary::shards,
                    "With several, bytes and traffic are those of one rank.")
      .def_property_readonly("stages", &PlanSummary::stages)
      .def_readonly("exchanges", &PlanSummary::exchanges)
      .def_readonly("bytes_sent", &PlanSummary::bytes_sent)
      .def_readonly("sorting_passes", &PlanSummary::sorting_passes,
                    "The part of the memory traffic that only prepares exchanges.")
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
           "threads"_a = 0, "tensor_cores"_a = true, "ranks"_a = "auto")
      .def_property_readonly("device", [](Self self) { return to_string(self.options().device); })
      .def_property_readonly("precision",
                             [](Self self) { return to_string(self.options().precision); })
      .def("run", &run, "circuit"_a, "shots"_a = RunOptions().shots, "seed"_a = py::none(),
           "params"_a = py::none(), "noise"_a = py::none(), py::kw_only(), "method"_a = "auto",
           "observables"_a = py::tuple(), "initial_state"_a = py::none(),
           "Samples the circuit's measurements, or all qubits if it has none. Rows of "
           "`params` give a list.")
      .def("expectation", &expectation, "circuit"_a, "observable"_a, "params"_a = py::none(),
           "noise"_a = py::none(), py::kw_only(), "method"_a = "auto",
           "shots"_a = RunOptions().shots, "seed"_a = py::none(), "standard_error"_a = false,
           "initial_state"_a = py::none(),
           "The mean of an observable, or of each of several. `shots` counts trajectories.")
      .def("variance", &variance, "circuit"_a, "observable"_a, "params"_a = py::none(),
           "noise"_a = py::none(), py::kw_only(), "standard_error"_a = false,
           "The variance of an observable, or of each of several, with expectation's options.")
      .def(
          "gradient", &gradient, "circuit"_a, "observable"_a, "params"_a = py::none(),
          "noise"_a = py::none(), py::kw_only(), "method"_a = "auto", "wrt"_a = py::none(),
          "cotangent"_a = py::none(), "shots"_a = RunOptions().shots, "seed"_a = py::none(),
          "initial_state"_a = py::none(),
          "The mean of an observable, or of each of several, and its derivative by each parameter.")
      .def("_on_gpu", &on_gpu, "circuit"_a, "observable"_a, "table"_a, "cotangent"_a, "wrt"_a,
           py::kw_only(), "noise"_a = py::none(), "method"_a = "auto",
           "shots"_a = RunOptions().shots, "seed"_a = py::none(), "initial_state"_a = py::none())
      .def("state", &state, "circuit"_a, "params"_a = py::none(), "noise"_a = py::none(),
           py::kw_only(), "method"_a = "auto", "initial_state"_a = py::none(),
           "The state, or the density matrix, before the circuit's final measurements.")
      .def("plan", &plan, "circuit"_a, "params"_a = py::none(), "noise"_a = py::none(),
           py::kw_only(), "method"_a = "auto", "shots"_a = RunOptions().shots,
           "observables"_a = py::tuple(), "initial_state"_a = py::none(), "ranks"_a = py::none(),
           "card"_a = py::none(),
           "Plans a run, without allocating or running: here, or for so many MPI `ranks` and for "
           "the `card` 'h100'.")
      .def(py::pickle(
          [](Self self) {
            const Options& own = self.options();
            return py::make_tuple(to_string(own.device), to_string(own.precision), own.threads,
                                  own.tensor_cores, to_string(own.ranks));
          },
          [](const py::tuple& own) {
            return make_simulator(own[0].cast<std::string>(), own[1].cast<std::string>(), own[2],
                                  own[3].cast<bool>(), own[4].cast<std::string>());
          }))
      .def("__repr__", [](Self self) {
        return py::str("Simulator(device={!r}, precision={!r})")
            .format(to_string(self.options().device), to_string(self.options().precision));
      });
}

}  // namespace qstride::python
