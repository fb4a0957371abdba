// Amplitudes on a device, with the map that says where they lie.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "kernels/backend.h"
#include "simulator/engine.h"
#include "simulator/schedule/lone_planner.h"
#include "simulator/schedule/qubit_map.h"
#include "simulator/schedule/scheduler.h"

namespace qstride {

namespace distributed {
class ShardedBackend;
}

// The rows of a batch share one map.
struct Statevector {
  // |0...0>, not yet written.
  explicit Statevector(const Engine& chosen, std::size_t rows = 1);

  // The same state as `narrow`, with more wires.
  Statevector(const Engine& chosen, const Statevector& narrow);

  // Starts the passes for some gates, and returns their number. `poll` gets the share of the gates
  // read so far that is done. `prepare` sees each pass before it runs.
  using Prepare = std::function<void(schedule::Scheduler&)>;
  std::size_t run(const schedule::Scheduler::Gates& gates, const kernels::Poll& poll,
                  const Prepare& prepare = {});

  // Whether so many gates are quicker one by one than planned together.
  bool prefers_alone(std::size_t gates) const;

  // The same as run() for one of them. It is unitary, has no slot or symbol, and may be moved from.
  std::size_t run_alone(Action& action, const kernels::Poll& poll);

  // Moves the amplitudes so that address bit b is wire wires[b], and writes all zeros.
  void sort(std::span<const int> wires);

  // Copies the live amplitudes of a row of another state with the same engine, or of this one.
  void copy_row(std::size_t to, const Statevector& out_of, std::size_t from);

  // Throws InputError if the state is sharded.
  void* row(std::size_t number) const;

  // The back end, if the state is sharded.
  distributed::ShardedBackend* sharded() const;

  Engine engine;
  std::unique_ptr<kernels::Backend> backend;
  schedule::QubitMap map;
  std::unique_ptr<schedule::LonePlanner> lone_planner;  // From its first use.
};

}  // namespace qstride
