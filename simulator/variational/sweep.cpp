// The part of Simulator that takes an ansatz and rows of parameter values.
#include <algorithm>
#include <cstdint>
#include <functional>
#include <numeric>
#include <string>

#include "kernels/cuda/gpu.h"
#include "kernels/random.h"
#include "simulator/circuit_gates.h"
#include "simulator/gradient/job.h"
#include "simulator/misread.h"
#include "simulator/ranks/job.h"
#include "simulator/ranks/world.h"
#include "simulator/readout.h"
#include "simulator/seed.h"
#include "simulator/simulator.h"
#include "simulator/stopwatch.h"
#include "simulator/variational/chunks.h"
#include "simulator/with_variances.h"

namespace qstride {
namespace {

using variational::Planner;
using variational::RowRange;

// A chunk draws its shots, and sums its terms, in one go.
constexpr std::size_t kMostValuesInChunk = std::size_t{1} << 21;

// Rows must not share their draws, nor a row those of another under a nearby seed.
std::uint64_t seed_of_row(std::uint64_t seed, std::size_t row) {
  return row == 0 ? seed : kernels::scramble(kernels::scramble(seed) + row);
}

bool is_planned_once(const Ansatz& ansatz, const RunOptions& run) {
  return ansatz.planner().can_plan() && !run.noise && !run.initial &&
         run.method != Method::kDensity && run.save_state.empty();
}

class Sweep {
 public:
  Sweep(const Simulator& simulator, const Ansatz& ansatz, const ParameterRows& rows,
        const RunOptions& run, bool keeps_shots)
      : simulator_(simulator),
        ansatz_(ansatz),
        circuit_(ansatz.circuit()),
        planner_(ansatz.planner()),
        rows_(rows),
        run_(run),
        keeps_shots_(keeps_shots) {}

  SweepResult run() && {
    if (run_.variances) {
      Result all = with_variances(run_, [&](const RunOptions& more) {
        result_ = Sweep(simulator_, ansatz_, rows_, more, keeps_shots_).run();
        return std::move(result_.all);
      });
      result_.all = std::move(all);
      return std::move(result_);
    }
    check();
    Result& all = result_.all;
    all.num_qubits = circuit_.num_qubits();
    all.precision = simulator_.options().precision;
    all.seed = settle_seed(run_.seed);
    result_.rows = rows_.size();
    result_.samples.resize(keeps_shots_ ? rows_.size() : 0);
    all.amplitudes.resize(rows_.size() * run_.amplitudes.size());
    all.expectations.resize(rows_.size() * run_.observables.size());
    all.standard_errors.resize(all.expectations.size());
    if (is_planned_once(ansatz_, run_)) {
      run_planned(all.expectations.data(), /*resident=*/false);
    } else {
      run_one_by_one();
    }
    return std::move(result_);
  }

  // The rows lie on the GPU too.
  void run_on_gpu(double* values) && {
    check_observables();
    run_planned(values, /*resident=*/true);
  }

 private:
  void check_observables() const {
    for (const Observable& each : run_.observables) each.check_width(circuit_.num_qubits());
  }

  void check() const {
    check_shots(run_.shots);
    check_indices(run_.amplitudes, circuit_.num_qubits());
    check_observables();
    if (!run_.save_state.empty() && rows_.size() != 1) {
      throw InputError("a sweep of " + std::to_string(rows_.size()) +
                       " rows has no one state to save; give each parameter one value");
    }
    const std::size_t row_bytes =
        (keeps_shots_ ? sizeof(Result) + run_.shots * sizeof(std::uint64_t) : 0) +
        (run_.observables.size() + run_.amplitudes.size()) * 2 * sizeof(double);
    require_host_memory("the results of the rows",
                        static_cast<double>(rows_.size()) * static_cast<double>(row_bytes));
    rows_.check(simulator_.options().threads);
  }

  template <class Item>
  static void store(const std::vector<Item>& items, RowRange range, std::vector<Item>& all) {
    std::ranges::copy(items, all.begin() + range.first * (items.size() / range.count));
  }

  // All ranks run the first row, which shows whether each can take others of its own.
  void run_one_by_one() {
    if (rows_.size() == 0) return;
    Result& all = result_.all;
    RunOptions own = run_;
    Result first = run_row(simulator_, own, 0, Share());
    const RowShare rest(simulator_.options(), circuit_, first.device, first.method, rows_.size());
    const Simulator simulator(rest.options);
    if (rest.method != Method::kAuto) own.method = rest.method;
    for (std::size_t i = 0; i < rest.share.count(rows_.size() - 1); ++i) {
      const std::size_t row = 1 + rest.share.task(i);
      keep(run_row(simulator, own, row, rest.share), row);
    }
    merge(rest.share);
    all.device = first.device;
    all.shards = first.shards;
    all.method = first.method;
    all.passes = first.passes;
    all.registers = std::move(first.registers);
    all.warnings = std::move(first.warnings);
    keep(first, 0);
  }

  Result run_row(const Simulator& simulator, RunOptions& own, std::size_t row,
                 const Share& share) const {
    own.seed = seed_of_row(result_.all.seed, row);
    own.progress = [&, row](double done) {
      share.check();
      if (!run_.progress) return;
      run_.progress((static_cast<double>(row) + done) / static_cast<double>(rows_.size()));
    };
    own.progress(0);
    const Circuit circuit = rows_.bound(row);
    return keeps_shots_ ? simulator.run(circuit, own) : simulator.expectations(circuit, own);
  }

  void keep(const Result& one, std::size_t row) {
    Result& all = result_.all;
    store(one.amplitudes, {row}, all.amplitudes);
    store(one.expectations, {row}, all.expectations);
    store(one.standard_errors, {row}, all.standard_errors);
    if (keeps_shots_) result_.samples[row] = one.samples;
    all.timing_ms.allocate += one.timing_ms.allocate;
    all.timing_ms.simulate += one.timing_ms.simulate;
    all.timing_ms.readout += one.timing_ms.readout;
  }

  void merge(const Share& share) {
    share.merge(result_.all.amplitudes);
    share.merge(result_.all.expectations);
    share.merge(result_.all.standard_errors);
    share.merge_samples(result_.samples);
  }

  void run_planned(double* expectations, bool resident) {
    Result& all = result_.all;
    const Options& options = simulator_.options();
    const Stopwatch starting;
    const Engine engine = variational::engine_for(options, planner_.wires().count(),
                                                  circuit_.num_gates(), rows_.size());
    const double start = starting.milliseconds();
    const Stopwatch planning;
    const auto plan = planner_.plan(engine.limits(), engine.address_bits(), run_.progress);
    const double planned = planning.milliseconds();

    std::size_t values = keeps_shots_ ? run_.shots + 1 : 1;
    for (const Observable& observable : run_.observables) values += observable.terms().size();
    const std::size_t most = run_.amplitudes.empty() ? kMostValuesInChunk / values : 1;
    const std::size_t chunk =
        std::clamp<std::size_t>(most, 1, variational::rows_per_chunk(engine, plan->passes));
    const Share share(engine.peers());
    const variational::RowSource source{planner_.angles(), rows_, resident};
    all.timing_ms = variational::run_chunks(
        {engine, *plan, source, chunk, options.threads,
         /*settles=*/keeps_shots_ || (rows_.size() == 1 && !resident), share},
        std::bind_front(&Sweep::read, this, expectations), run_.progress);
    merge(share);
    all.timing_ms.allocate += start;
    all.timing_ms.simulate += planned;
    all.device = engine.device();
    all.shards = engine.shards();
    all.method = run_.method == Method::kAuto ? Method::kStatevector : run_.method;
    all.passes = plan->passes.size();
    if (planner_.outline().writes_clbits()) all.registers = circuit_.registers();
  }

  void read(double* expectations, variational::ChunkWorker& worker, const kernels::Poll& poll) {
    const Statevector& state = worker.state;
    const RowRange range = worker.tables.range();
    Result& all = result_.all;
    const Readout readout(*state.backend, state.map, planner_.wires());
    if (!run_.amplitudes.empty()) store(readout.amplitudes(run_.amplitudes), range, all.amplitudes);
    readout.expectations(run_.observables, range.count, worker.tables.calculator(),
                         worker.tables.output(expectations, run_.observables.size()), poll);
    if (!keeps_shots_) return;
    std::vector<int> measured = sampled_qubits(planner_.outline(), circuit_.num_qubits());
    const std::uint64_t seed = seed_of_row(all.seed, range.first);
    std::vector<std::size_t> ends(range.count, run_.shots);
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    const Samples drawn = range.count == 1 || run_.shots == 0
                              ? readout.sample(std::move(measured), run_.shots, seed, poll)
                              : readout.sample_rows(std::move(measured), ends, seed);
    const Samples recorded = misread(drawn, circuit_, planner_.outline(), seed, poll);
    for (std::size_t row = 0; row < range.count; ++row) {
      result_.samples[range.first + row] = recorded.part(row * run_.shots, run_.shots);
    }
  }

  const Simulator& simulator_;
  const Ansatz& ansatz_;
  const Circuit& circuit_;
  const Planner& planner_;
  const ParameterRows& rows_;
  const RunOptions& run_;
  bool keeps_shots_;
  SweepResult result_;
};

}  // namespace

Result SweepResult::row(std::size_t number) const {
  const auto part = [&]<class Item>(const std::vector<Item>& items) {
    const auto own = std::span(items).subspan(number * (items.size() / rows), items.size() / rows);
    return std::vector<Item>(own.begin(), own.end());
  };
  return {.num_qubits = all.num_qubits,
          .device = all.device,
          .precision = all.precision,
          .method = all.method,
          .seed = all.seed,
          .samples = samples.empty() ? Samples() : samples[number],
          .registers = all.registers,
          .amplitudes = part(all.amplitudes),
          .expectations = part(all.expectations),
          .standard_errors = part(all.standard_errors),
          .variances = part(all.variances),
          .variance_errors = part(all.variance_errors),
          .passes = all.passes,
          .shards = all.shards,
          .timing_ms = all.timing_ms,
          .warnings = all.warnings};
}

SweepResult Simulator::sweep(const Ansatz& ansatz, const ParameterRows& rows,
                             const RunOptions& run) const {
  return as_job(options_, "sweep", std::tie(rows, run),
                [&] { return Sweep(*this, ansatz, rows, run, /*keeps_shots=*/true).run(); });
}

SweepResult Simulator::sweep_expectations(const Ansatz& ansatz, const ParameterRows& rows,
                                          const RunOptions& run) const {
  return as_job(options_, "sweep_expectations", std::tie(rows, run),
                [&] { return Sweep(*this, ansatz, rows, run, /*keeps_shots=*/false).run(); });
}

bool Simulator::can_run_on_gpu(const Ansatz& ansatz, const RunOptions& run) const {
  if (options_.device == Device::kCpu || world_of(options_) != nullptr ||
      !is_planned_once(ansatz, run) || run.method == Method::kTrajectories ||
      run.observables.empty() || !run.amplitudes.empty() || run.variances) {
    return false;
  }
  try {
    kernels::cuda::card();
    return kernels::cuda::card_number() == 0;
  } catch (const DeviceError&) {
    return false;
  }
}

void Simulator::run_on_gpu(const Ansatz& ansatz, const GpuRows& rows, const RunOptions& run,
                           const std::optional<std::vector<std::string>>& parameters) const {
  if (!can_run_on_gpu(ansatz, run)) {
    throw InputError(
        "rows stay on a GPU only where the simulator can use one, for the observables of a "
        "static circuit without noise or an initial state; pass them in the host's memory");
  }
  Options options = options_;
  options.device = Device::kGpu;
  const Simulator on_gpu(options);
  const ParameterRows table(ansatz, rows.parameters, rows.rows, ansatz.parameters().size());
  kernels::cuda::follow_stream(rows.stream);
  try {
    if (rows.derivatives == nullptr) {
      Sweep(on_gpu, ansatz, table, run, /*keeps_shots=*/false).run_on_gpu(rows.values);
    } else {
      gradient::differentiate(on_gpu, ansatz, table, run, {parameters}, {}, &rows);
    }
  } catch (...) {
    kernels::cuda::wait_for_all_streams();  // The caller is about to free its tables.
    throw;
  }
}

State Simulator::state(const Ansatz& ansatz, const ParameterRows& row, const Progress& progress,
                       Method method) const {
  return as_job(options_, "state", std::tie(row, method), [&] {
    if (row.size() != 1) {
      throw InputError("a state takes one value for each parameter, but got " +
                       std::to_string(row.size()) + " rows");
    }
    const Planner& planner = ansatz.planner();
    if (!planner.can_plan() || method == Method::kDensity) {
      return state(row.bound(0), progress, method);
    }
    row.check(1);
    State state(ansatz.circuit().num_qubits(), options_, method);
    state.make_room(ansatz.circuit(), true);
    state.fill([&](Statevector& amplitudes) {
      const auto plan = planner.plan(amplitudes.engine.limits(), amplitudes.map.size(), progress);
      const variational::RowSource source{planner.angles(), row};
      variational::Tables tables(source, *amplitudes.backend);
      tables.open({}, progress);
      variational::Binder(1).run(*plan, tables.for_passes(), amplitudes, progress);
      amplitudes.backend->wait([&](double /*share*/) {
        if (progress) progress(1);
      });
      return plan->passes.size();
    });
    return state;
  });
}

}  // namespace qstride
