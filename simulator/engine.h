// Settles which device runs a job. Nothing below this branches on the device or the precision.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "kernels/backend.h"
#include "simulator/options.h"

namespace qstride {

// What the estimates of a job's time allow for starting CUDA.
inline constexpr double kCudaStartSeconds = 0.2;

// Throws if a value is out of range, or if the options ask for a GPU and none can be used.
void check_options(const Options& options);

class Engine {
 public:
  // `qubits` are those that take memory. Throws ResourceError for more than an index has bits.
  Engine(const Options& options, int qubits, std::size_t gates);

  // One that only serves plans. Throws InputError if there is no such cluster.
  Engine(const Options& options, int qubits, std::size_t gates, const Cluster& cluster);

  // With back ends of the caller's own, whose memory is the host's.
  using MakeBackend = std::function<std::unique_ptr<kernels::Backend>(const kernels::Shape&)>;
  Engine(Precision precision, int qubits, const kernels::PassLimits& limits, MakeBackend make);

  // For one of several threads that each run states of their own. On the CPU it uses `threads`. On
  // a GPU all but the first have a queue of their own, which the engine's copies keep alive.
  Engine for_worker(int worker, int threads) const;

  // For states that last for one call, and whose memory no other library sees.
  Engine for_one_call() const;

  // A pass over so many rows is worth more planning.
  Engine for_rows(std::size_t rows) const;

  // The ranks that could each take whole states of their own. Null if it is sharded.
  std::shared_ptr<World> peers() const;

  // For such states, of so many rows: no call of the result involves the peers. All of them make
  // this one, which settles the free memory of each.
  Engine alone(std::size_t rows) const;

  // For small states whose steps have numbers of their own in each row. A GPU then takes the
  // smallest tile that holds the qubits, and narrow steps unless it has many rows and fast doubles.
  Engine for_small_states(int qubits, bool many) const;

  Device device() const { return options_.device; }
  Precision precision() const { return options_.precision; }
  int threads() const { return options_.threads; }
  bool allows_tensor_cores() const { return options_.tensor_cores; }
  const kernels::PassLimits& limits() const { return limits_; }

  // Up to so many gates are quicker with a pass each than planned together.
  std::size_t most_lone_gates() const;

  // The qubits, padded to one tile, and those of them that one rank holds.
  int address_bits() const { return address_bits_; }
  int shard_bits() const { return address_bits_ - limits_.rank_bits; }

  // The ranks over which states are sharded, or null. Such a state has one row and one worker.
  World* world() const { return limits_.rank_bits > 0 ? options_.world.get() : nullptr; }
  int shards() const { return 1 << limits_.rank_bits; }

  // Of one rank.
  double bytes_needed() const;
  std::uint64_t bytes_free() const;
  std::optional<double> bytes_per_second() const;

  std::unique_ptr<kernels::Backend> allocate(std::size_t rows = 1) const;

 private:
  void settle(int qubits, int rank_bits);
  std::unique_ptr<kernels::Backend> allocate_shard(std::size_t rows) const;

  Options options_;
  kernels::PassLimits limits_;
  int address_bits_;
  bool brief_ = false;
  MakeBackend make_;
  bool assumes_h100_ = false;
  std::optional<std::uint64_t> settled_free_;
};

// Between the memory of back ends on either device.
void copy_amplitudes(const Engine& into, void* to, const Engine& out_of, const void* from,
                     int bits);

}  // namespace qstride
