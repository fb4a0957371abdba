// The part of Simulator that tells what a run would do, without its memory.
#include "simulator/circuit_gates.h"
#include "simulator/density/density.h"
#include "simulator/distributed/traffic.h"
#include "simulator/engine.h"
#include "simulator/method.h"
#include "simulator/ranks/job.h"
#include "simulator/schedule/scheduler.h"
#include "simulator/simulator.h"
#include "simulator/state/start.h"
#include "simulator/stopwatch.h"
#include "simulator/with_noise.h"

namespace qstride {

PlanSummary Simulator::plan(const Circuit& circuit, const RunOptions& run,
                            const Cluster& cluster) const {
  return as_job(options_, "plan", std::tie(circuit, run), [&] {
    if (run.noise) {
      return with_noise(circuit, run, [&](const Circuit& noisy, const RunOptions& rest) {
        return plan(noisy, rest, cluster);
      });
    }
    if (const Options settled = options_from(run.initial.get(), options_);
        settled.device != options_.device) {
      return Simulator(settled).plan(circuit, run, cluster);
    }
    const Outline outline(circuit);
    const Wires wires(circuit, run.initial != nullptr);
    PlanSummary summary;
    summary.method = choose_method(circuit, outline, options_, run);
    const bool mixed = summary.method == Method::kDensity;
    Engine engine =
        mixed ? density::engine_for(options_, wires.count(), density::Work(circuit, outline, run))
              : Engine(options_, wires.count(), circuit.num_gates());
    if (cluster.ranks != 0 || !cluster.card.empty()) {
      engine = Engine(options_, (mixed ? 2 : 1) * wires.count(), circuit.num_gates(), cluster);
    }
    summary.shards = engine.shards();
    summary.num_qubits = circuit.num_qubits();
    summary.device = engine.device();
    summary.precision = engine.precision();
    summary.gates = circuit.num_gates();
    summary.bytes_needed = engine.bytes_needed();
    summary.bytes_free = engine.bytes_free();

    const Stopwatch watch;
    const schedule::QubitMap start = run.initial
                                         ? initial_map(*run.initial, engine.address_bits(), mixed)
                                         : schedule::QubitMap(engine.address_bits());
    distributed::Traffic traffic(engine, start.live_bits);
    schedule::Scheduler scheduler(
        mixed ? density::each_op_once(circuit, outline, wires) : CircuitGates(circuit, wires),
        engine.limits(), start, traffic.stage());
    while (scheduler.advance()) {
      const kernels::Pass& pass = scheduler.pass();
      ++summary.passes;
      summary.blocks += pass.steps.size();
      traffic.add(pass);
    }
    summary.full_passes = traffic.full_passes;
    summary.sorting_passes = traffic.sorting_passes;
    summary.exchanges = traffic.exchanges;
    summary.bytes_sent = traffic.bytes_sent;
    summary.planning_ms = watch.milliseconds();
    if (const auto rate = engine.bytes_per_second()) {
      summary.floor_ms = 1e3 * 2 * summary.full_passes * summary.bytes_needed / *rate;
    }
    return summary;
  });
}

}  // namespace qstride
