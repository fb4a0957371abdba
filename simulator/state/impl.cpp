#include "simulator/state/impl.h"

#include <cmath>
#include <functional>
#include <utility>

#include "kernels/cuda/gpu.h"
#include "simulator/circuit_gates.h"

namespace qstride {
namespace {

// A smaller state can always grow beside itself.
constexpr int kLargeQubits = 26;

Engine matrix_engine(const Options& options, int wires, const Circuit* circuit) {
  Engine engine = density::engine_for(
      options, wires,
      circuit != nullptr ? density::Work(*circuit, Outline(*circuit), 0, true) : density::Work());
  density::require_room(engine, wires);
  return engine;
}

}  // namespace

void State::Impl::widen(const Wires& wider, const Circuit* circuit, bool may_grow_later) {
  check_whole();
  if (!amplitudes || (mixed ? 2 : 1) * wider.count() > amplitudes->map.size()) {
    const Stopwatch watch;
    Options kept = options;
    if (amplitudes && amplitudes->engine.device() == Device::kGpu) kept.device = Device::kGpu;
    const std::size_t gates = circuit != nullptr ? circuit->num_gates() : 0;
    Engine engine =
        mixed ? matrix_engine(kept, wider.count(), circuit) : Engine(kept, wider.count(), gates);
    if (may_grow_later && !mixed) engine = leave_room(engine, gates);
    amplitudes = amplitudes ? std::make_unique<Statevector>(engine, *amplitudes)
                            : std::make_unique<Statevector>(engine);
    timing.allocate = watch.milliseconds();
  }
  wires = wider;
}

Engine State::Impl::leave_room(const Engine& needed, std::size_t gates) const {
  const int idle = wires.num_qubits() - needed.address_bits();
  if (needed.address_bits() < kLargeQubits || idle <= 0) return needed;
  const double whole = std::ldexp(needed.bytes_needed(), idle);
  const auto free = static_cast<double>(needed.bytes_free());
  if (whole > free || whole + needed.bytes_needed() <= free) return needed;
  Options same = options;
  same.device = needed.device();
  return {same, wires.num_qubits(), gates};
}

std::size_t State::Impl::run(const Circuit& circuit, const Progress& progress) {
  wait_for_borrowers();
  if (mixed) {
    circuit.parameter_values({});  // A missing one must not lose the state.
    lost = true;
    const std::size_t count =
        density::evolve(amplitudes, circuit, wires, options.threads, progress);
    lost = normalised = false;
    return count;
  }
  CircuitGates gates(circuit, wires);
  double done = 0;
  const auto report = [&](double share) {
    done = std::max(done, share * gates.share_read());
    if (progress) progress(done);
  };
  const kernels::Poll poll = std::ref(report);
  lost = true;
  std::size_t count = 0;
  if (amplitudes->prefers_alone(circuit.num_gates())) {
    while (gates(lone_gate)) count += amplitudes->run_alone(lone_gate, poll);
  } else {
    count = amplitudes->run(std::ref(gates), poll);
  }
  is_running = amplitudes->backend->is_nearly_done();
  if (!is_running) amplitudes->backend->wait(poll);
  lost = false;
  return count;
}

void State::Impl::finish() {
  if (!std::exchange(is_running, false)) return;
  const Stopwatch watch;
  amplitudes->backend->wait({});
  timing.simulate += watch.milliseconds();
}

Statevector& State::Impl::written() {
  if (state().map.live_bits == 0) run(Circuit(1), {});
  finish();
  wait_for_borrowers();
  return *amplitudes;
}

void State::Impl::wait_for_borrowers() const {
  if (was_lent && amplitudes->engine.device() == Device::kGpu)
    kernels::cuda::wait_for_all_streams();
}

Reduced State::Impl::reduce(std::span<const int> qubits, bool either_side,
                            const Progress& progress) const {
  // The host is done with a state of one tile before a card has started its kernels.
  std::optional<Statevector> on_host;
  if (const Engine& engine = amplitudes->engine;
      engine.device() == Device::kGpu && engine.address_bits() == engine.limits().tile_bits) {
    const Options host{
        .device = Device::kCpu, .precision = options.precision, .threads = options.threads};
    on_host.emplace(Engine(host, engine.address_bits(), 0), *amplitudes);
  }
  const Statevector& source = on_host ? *on_host : *amplitudes;
  return mixed ? reduce_matrix(source, wires, qubits, progress)
               : reduce_vector(source, wires, qubits, either_side, progress);
}

}  // namespace qstride
