#include "simulator/density/estimate.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <variant>
#include <vector>

#include "kernels/errors.h"
#include "simulator/density/liveness.h"
#include "simulator/ranks/agreement.h"

namespace qstride::density {
namespace {

// For an action, and for a byte of the matrix where they say so.
constexpr double kPlanningSeconds = 1e-6;
constexpr double kCoreSecondsPerByte = 1e-11;
constexpr double kGpuSecondsPerByte = 1.2e-14;
constexpr double kCpuStopSeconds = 1e-5;
constexpr double kGpuStopSeconds = 1e-4;
constexpr double kActionsInAStop = 10;
constexpr double kBytesForACore = 128 << 10;

[[noreturn]] void refuse_matrix(int wires, const std::string& cause) {
  throw ResourceError("a density matrix of " + std::to_string(wires) + " qubits needs " + cause +
                      "; each qubit fewer quarters the need, single precision halves it, and the "
                      "method trajectories needs only a state vector");
}

bool fits(const Engine& engine) {
  return engine.bytes_needed() < kWorthAskingBytes ||
         engine.bytes_needed() <= static_cast<double>(engine.bytes_free());
}

double matrix_bytes(const Options& options, int wires) {
  return std::ldexp(static_cast<double>(amplitude_bytes(options.precision)), 2 * wires);
}

double seconds_on_cpu(const Options& options, int wires, const Work& work) {
  const double bytes = matrix_bytes(options, wires);
  const double tiles = bytes / kBytesForACore;
  const double cores = tiles <= 1 ? 1 : std::min<double>(tiles, threads_of_job(options));
  return work.actions * kPlanningSeconds + work.stops * kCpuStopSeconds +
         (work.sweeps + kActionsInAStop * work.stops) * bytes * kCoreSecondsPerByte / cores;
}

double seconds_on_gpu(const Options& options, int wires, const Work& work) {
  return (options.device == Device::kAuto ? kCudaStartSeconds : 0) +
         work.actions * kPlanningSeconds + work.stops * kGpuStopSeconds +
         (work.sweeps + kActionsInAStop * work.stops) * matrix_bytes(options, wires) *
             kGpuSecondsPerByte;
}

// Ops on one qubit are multiplied out until a wider one ends their run. `in_run` is by qubit.
bool joins_a_run(const std::vector<int>& qubits, std::vector<char>& in_run) {
  const bool joins = qubits.size() == 1 && in_run[qubits[0]] != 0;
  for (const int qubit : qubits) in_run[qubit] = qubits.size() == 1 ? 1 : 0;
  return joins;
}

// A channel on k qubits is a matrix of 16^k numbers, with up to 4^k products for each entry of the
// state. The narrow ones of common noise fuse as gates do.
void add_op(Work& work, const Op& op, double branches, std::vector<char>& in_run) {
  constexpr double kNumbersInAnAction = 32;
  const GateOp* gate = gate_of(op);
  double actions = gate != nullptr ? 2 : 1;
  double sweeps = actions;
  std::vector<int> qubits;
  if (gate != nullptr) {
    gate->for_each_qubit([&](int qubit) { qubits.push_back(qubit); });
    if (gate->gate().payload == Gate::Payload::kMatrix && qubits.size() > 1) sweeps *= 4;
  }
  const auto* noise = std::get_if<ChannelOp>(&op);
  if (joins_a_run(noise != nullptr ? noise->qubits : qubits, in_run)) sweeps = 0;
  if (noise != nullptr && noise->qubits.size() > 1) {
    const KrausChannel& channel = *noise->channel;
    const bool is_gate = channel.type().payload == ChannelType::Payload::kMatrix;
    const double row = std::exp2(channel.num_qubits() * (is_gate ? 1 : 2));
    if (channel.num_qubits() > 2 || channel.form().kind != KrausForm::Kind::kPauli) {
      actions = std::max(row * row / kNumbersInAnAction, 2.0);
      sweeps = row / 2;
    }
  }
  work.actions += actions * branches;
  work.sweeps += sweeps * branches;
}

// By how much a loop multiplies the branches. One that only waits for an outcome leaves a branch in
// each round. With a counter or more outcomes, every round doubles them.
double growth_in_loop(const Circuit& circuit, const Liveness& liveness, std::size_t first,
                      std::size_t end) {
  constexpr double kRounds = 16;
  std::size_t splits = 0;
  bool counts = false;
  for (std::size_t index = first; index < end; ++index) {
    const auto* measure = std::get_if<MeasureOp>(&circuit.ops()[index]);
    for (std::size_t i = 0; measure != nullptr && i < measure->qubits.size(); ++i) {
      splits += liveness.splits(index, i) ? 1 : 0;
    }
    counts |= std::holds_alternative<AssignOp>(circuit.ops()[index]);
  }
  if (splits == 0) return 1;
  return splits == 1 && !counts ? kRounds : std::numeric_limits<double>::infinity();
}

}  // namespace

Work::Work(const Circuit& circuit, const Outline& outline, std::uint64_t shots, bool averages) {
  const auto add = [&](const Liveness& liveness, double most_branches, bool merges) {
    double branches = 1;
    std::size_t loop_end = 0;
    std::vector<char> in_run(circuit.num_qubits());
    for (std::size_t index = 0; index < circuit.ops().size(); ++index) {
      const Op& op = circuit.ops()[index];
      if (merges && liveness.is_quiet(index)) branches = 1;
      const auto* flow = std::get_if<FlowOp>(&op);
      if (flow != nullptr && flow->kind == FlowOp::Kind::kWhile && index >= loop_end) {
        loop_end = flow->target;
        branches =
            std::min(branches * growth_in_loop(circuit, liveness, index, loop_end), most_branches);
      }
      const auto* measure = std::get_if<MeasureOp>(&op);
      for (std::size_t i = 0; i < (measure != nullptr ? measure->qubits.size() : 1); ++i) {
        add_op(*this, op, branches, in_run);
        if (!liveness.splits(index, i)) continue;
        stops += branches;
        branches = std::min(2 * branches, most_branches);
      }
    }
    stops += branches;
  };
  if (shots > 0) {
    const Liveness liveness(circuit, outline, Goal::kShots);
    add(liveness, static_cast<double>(shots), false);
    if (!averages || liveness.split_count() == 0) return;
  }
  const Liveness liveness(circuit, outline, Goal::kAverage);
  add(liveness, std::exp2(std::min<double>(static_cast<double>(liveness.most_live()), kWordBits)),
      true);
}

Engine engine_for(const Options& options, int wires, const Work& work) {
  if (2 * wires > kernels::kMaxIndexBits) {
    refuse_matrix(wires, "4^" + std::to_string(wires) + " entries, which no memory holds");
  }
  // A small matrix is better off on the CPU if it stops often, however much work it has.
  Options chosen = options;
  if (chosen.device == Device::kAuto &&
      seconds_on_gpu(options, wires, work) > seconds_on_cpu(options, wires, work)) {
    chosen.device = Device::kCpu;
  }
  return {chosen, 2 * wires, SIZE_MAX};
}

void require_room(const Engine& engine, int wires) {
  if (!fits(engine)) {
    refuse_matrix(wires, format_bytes(engine.bytes_needed()) + ", but the " +
                             (engine.device() == Device::kGpu ? "GPU" : "CPU") + " has " +
                             format_bytes(static_cast<double>(engine.bytes_free())) + " free");
  }
}

bool is_faster_than(double seconds, const Options& options, int wires, const Work& work) {
  if (2 * wires > kernels::kMaxIndexBits) return false;
  const double on_cpu = seconds_on_cpu(options, wires, work);
  const double on_gpu = seconds_on_gpu(options, wires, work);
  if (std::min(on_cpu, on_gpu) >= seconds) return false;
  const Engine engine = engine_for(options, wires, work);
  return (engine.device() == Device::kGpu ? on_gpu : on_cpu) < seconds && fits(engine);
}

}  // namespace qstride::density
