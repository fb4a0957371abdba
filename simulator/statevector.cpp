#include "simulator/statevector.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>
#include <vector>

#include "simulator/distributed/sharded_backend.h"
#include "simulator/readout.h"
#include "simulator/schedule/restore.h"

namespace qstride {
namespace {

void ignore_progress(double /*share*/) {}

std::size_t run_gates(const Engine& engine, kernels::Backend& backend, schedule::QubitMap& map,
                      const schedule::Scheduler::Gates& gates, const kernels::Poll& poll,
                      const Statevector::Prepare& prepare, const kernels::Vectors& stage = {}) {
  double before = 0;
  double after = 0;
  const kernels::Poll within_pass = [&](double share) { poll(before + share * (after - before)); };
  // Gates that only change the map can go on for long without a pass.
  constexpr std::size_t kGatesBetweenPolls = 4096;
  const auto polling_gates = [&, read = std::size_t{0}](Action& action) mutable {
    if (++read % kGatesBetweenPolls == 0) within_pass(0);
    return gates(action);
  };
  schedule::Scheduler scheduler(polling_gates, engine.limits(), map, stage);
  std::size_t count = 0;
  for (; scheduler.advance(); ++count) {
    after = scheduler.progress();
    within_pass(0);
    if (prepare) prepare(scheduler);
    backend.run(scheduler.pass(), scheduler.coefficients(), within_pass);
    before = after;
  }
  map = scheduler.map();
  return count;
}

// CUDA sets up its kernels, copies and events at their first use. That belongs to starting it.
void finish_starting_cuda(Precision precision) {
  const Engine engine({.device = Device::kGpu, .precision = precision}, 1, 0);
  const std::unique_ptr<kernels::Backend> backend = engine.allocate();
  Action turn{.targets = {0}, .controls = {}, .numbers = {0.6, -0.8, 0.8, 0.6}, .pauli = {}};
  int turns = 1;
  const auto gates = [&](Action& action) {
    action = turn;
    return turns-- > 0;
  };
  schedule::QubitMap map(engine.address_bits());
  run_gates(engine, *backend, map, gates, ignore_progress, {});
  Readout(*backend, map, Wires::all(1)).sample({0}, 1, 0, {});
}

// Where either state is sharded. The layout comes along, and then adapts to the new shards.
void copy_shards(Statevector& into, const Statevector& out_of) {
  const int bits = out_of.map.live_bits;
  if (bits == 0) return;
  distributed::ShardedBackend* const source = out_of.sharded();
  if (into.sharded() == nullptr) {
    std::vector<std::byte> whole(amplitude_bytes(into.engine.precision()) << bits);
    source->gather(bits, {0, kernels::unit_vectors(bits)}, whole.data());
    return copy_amplitudes(into.engine, into.row(0), into.engine, whole.data(), bits);
  }
  const distributed::Layout layout =
      source != nullptr ? source->layout(bits) : distributed::Layout::natural(bits, 0);
  copy_amplitudes(into.engine, into.sharded()->shard(), out_of.engine,
                  source != nullptr ? source->shard() : out_of.row(0), layout.place.size());
  into.sharded()->adopt(layout);
}

}  // namespace

Statevector::Statevector(const Engine& chosen, std::size_t rows)
    : engine(chosen), backend(engine.allocate(rows)), map(engine.address_bits()) {
  if (engine.device() != Device::kGpu) return;
  static std::array<std::once_flag, 2> started;
  std::call_once(started[static_cast<int>(engine.precision())], finish_starting_cuda,
                 engine.precision());
}

Statevector::Statevector(const Engine& chosen, const Statevector& narrow) : Statevector(chosen) {
  std::ranges::copy(narrow.map.directions, map.directions.begin());
  std::ranges::copy(narrow.map.parities, map.parities.begin());
  if (narrow.map.live_bits == 0) return;
  if (sharded() != nullptr || narrow.sharded() != nullptr) {
    copy_shards(*this, narrow);
  } else {
    copy_amplitudes(engine, row(0), narrow.engine, narrow.row(0), narrow.map.live_bits);
  }
  // At least a tile is live.
  map.live_bits = std::max(narrow.map.live_bits, engine.limits().tile_bits);
  if (map.live_bits > narrow.map.live_bits) backend->clear(narrow.map.live_bits, map.live_bits);
}

std::size_t Statevector::run(const schedule::Scheduler::Gates& gates, const kernels::Poll& poll,
                             const Prepare& prepare) {
  return run_gates(
      engine, *backend, map, gates, poll, prepare,
      sharded() != nullptr ? sharded()->layout(map.live_bits).rank : kernels::Vectors());
}

bool Statevector::prefers_alone(std::size_t gates) const {
  return map.live_bits > 0 && sharded() == nullptr && gates <= engine.most_lone_gates();
}

std::size_t Statevector::run_alone(Action& action, const kernels::Poll& poll) {
  if (!lone_planner) lone_planner = std::make_unique<schedule::LonePlanner>();
  if (!lone_planner->plan(action, engine.limits(), map)) {
    const auto only_gate = [&, given = false](Action& next) mutable {
      if (!given) next = std::move(action);
      return !std::exchange(given, true);
    };
    return run(only_gate, poll);
  }
  if (lone_planner->pass().steps.empty()) return 0;
  backend->run(lone_planner->pass(), lone_planner->coefficients(), poll);
  return 1;
}

void Statevector::sort(std::span<const int> wires) {
  backend->clear(map.live_bits, map.size());
  const schedule::QubitMap unsorted = map;
  for (std::size_t b = 0; b < wires.size(); ++b) map.parities[b] = unsorted.parities[wires[b]];
  for (const kernels::Pass& pass : schedule::plan_restore(map, engine.limits())) {
    backend->run(pass, {}, ignore_progress);
  }
  backend->wait(ignore_progress);
  map = schedule::QubitMap(map.size());
  map.live_bits = map.size();
}

void Statevector::copy_row(std::size_t to, const Statevector& out_of, std::size_t from) {
  if (sharded() != nullptr) return copy_shards(*this, out_of);
  backend->copy_row(to, out_of.row(from), out_of.map.live_bits);
}

distributed::ShardedBackend* Statevector::sharded() const {
  return engine.world() != nullptr ? static_cast<distributed::ShardedBackend*>(backend.get())
                                   : nullptr;
}

void* Statevector::row(std::size_t number) const {
  return static_cast<std::byte*>(backend->data()) +
         (number * amplitude_bytes(engine.precision()) << map.size());
}

}  // namespace qstride
