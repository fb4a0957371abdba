#include "simulator/engine.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <string>
#include <utility>

#include "gates/errors.h"
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/pages.h"
#include "kernels/cuda/gpu.h"
#include "kernels/errors.h"
#include "simulator/distributed/sharded_backend.h"
#include "simulator/ranks/agreement.h"
#include "simulator/ranks/world.h"

namespace qstride {
namespace {

// The model behind Device::kAuto. It reads no clock, so that a job always runs in the same place.
constexpr double kCoreSecondsPerGateAndByte = 1e-11;
constexpr double kGatesWorthOfSetUpAndReadout = 50;
// Below this a GPU is no faster however long the circuit, since planning is most of the work.
constexpr int kFewestGpuQubits = 13;

// On the CPU, setting up a plan takes about as long as passes over so many amplitudes in all, or as
// the set-up of so many lone gates.
constexpr std::size_t kAmplitudesWorthAPlan = 1 << 12;
constexpr std::size_t kGatesWorthAPlan = 8;

// Ranks::kAuto cuts no smaller shards: their exchanges would take longer than they save.
constexpr int kLeastCpuShardBits = 18;
constexpr int kLeastGpuShardBits = 24;
// A young state stays in copies while its passes take so much less than those of a whole shard.
constexpr int kCopiedBelowShardBits = 5;

// What the H100 80GB HBM3 has free, and the rate of a copy in it.
constexpr std::uint64_t kH100FreeBytes = std::uint64_t{78} << 30;
constexpr double kH100BytesPerSecond = 3.04e12;

// The options of one process that plans for a cluster.
Options alone_for(const Cluster& cluster, Options options) {
  if (cluster.ranks < 0 || cluster.ranks > kMaxPlannedRanks ||
      std::popcount(static_cast<unsigned>(cluster.ranks)) > 1) {
    throw InputError("a plan for " + std::to_string(cluster.ranks) +
                     " ranks cannot be made; use a power of two up to " +
                     std::to_string(kMaxPlannedRanks));
  }
  if (!cluster.card.empty() && (cluster.card != "h100" || options.device == Device::kCpu)) {
    throw InputError(cluster.card == "h100"
                         ? "a plan for a card cannot be made for the device cpu; use auto"
                         : "the card '" + cluster.card + "' is unknown; use h100, or leave it out");
  }
  if (!cluster.card.empty()) options.device = Device::kCpu;
  if (cluster.ranks > 0 || !cluster.card.empty()) options.world = nullptr;
  return options;
}

double state_bytes(Precision precision, int qubits) {
  return std::ldexp(static_cast<double>(amplitude_bytes(precision)), qubits);
}

kernels::cuda::Target gpu_target(const Options& options) {
  kernels::cuda::Target target = kernels::cuda::best_target(options.precision);
  target.tensor_cores &= options.tensor_cores;
  return target;
}

Device faster_device(const Options& options, int qubits, std::size_t gates) {
  const double bytes = state_bytes(options.precision, qubits);
  const double core_seconds = (static_cast<double>(gates) + kGatesWorthOfSetUpAndReadout) * bytes *
                              kCoreSecondsPerGateAndByte;
  if (qubits < kFewestGpuQubits || core_seconds < kCudaStartSeconds) return Device::kCpu;
  const int tile_bits = kernels::cpu::limits(options.precision, qubits).tile_bits;
  const double busy_cores =
      std::min<double>(threads_of_job(options), std::ldexp(1, qubits - tile_bits));
  if (core_seconds / busy_cores < kCudaStartSeconds) return Device::kCpu;
  try {
    const std::uint64_t free = free_bytes_a_rank(options, Device::kGpu);
    const int shards =
        world_of(options) && options.ranks != Ranks::kSpread ? options.world->size() : 1;
    if (bytes / shards <= static_cast<double>(free)) return Device::kGpu;
    // A state that fits neither is refused by the device with more room.
    return free_bytes_a_rank(options, Device::kCpu) < free ? Device::kGpu : Device::kCpu;
  } catch (const DeviceError&) {
    return Device::kCpu;
  } catch (const ResourceError&) {
    return Device::kCpu;
  }
}

}  // namespace

void check_options(const Options& options) {
  if (options.threads < 0 || options.threads > kMaxThreads) {
    throw InputError("threads is " + std::to_string(options.threads) + "; use 1 to " +
                     std::to_string(kMaxThreads) + ", or 0 for all");
  }
  if (options.device == Device::kGpu) kernels::cuda::card();
}

Engine::Engine(const Options& options, int qubits, std::size_t gates)
    : options_(options), address_bits_(qubits) {
  check_options(options);
  qubits = std::max(qubits, 1);
  if (qubits > kernels::kMaxIndexBits) {
    throw ResourceError("a state of " + std::to_string(qubits) + " qubits needs 2^" +
                        std::to_string(qubits + std::ilogb(state_bytes(precision(), 0))) +
                        " bytes, but only " + format_bytes(static_cast<double>(bytes_free())) +
                        " are free");
  }
  if (device() == Device::kAuto) options_.device = faster_device(options, qubits, gates);
  if (device() == Device::kGpu) limits_ = kernels::cuda::limits(gpu_target(options));
  const bool may_shard = options.ranks == Ranks::kAuto || options.ranks == Ranks::kShard;
  settle(qubits, may_shard && world_of(options) ? options.world->rank_bits() : 0);
}

Engine::Engine(const Options& options, int qubits, std::size_t gates, const Cluster& cluster)
    : Engine(alone_for(cluster, options), qubits, gates) {
  if (cluster.ranks == 0 && cluster.card.empty()) return;
  qubits = std::max(qubits, 1);
  const auto ranks = static_cast<unsigned>(
      cluster.ranks > 0 ? cluster.ranks : (world_of(options) ? options.world->size() : 1));
  const int rank_bits = std::countr_zero(ranks);
  assumes_h100_ = !cluster.card.empty();
  if (assumes_h100_) {
    options_.device = Device::kGpu;
    limits_ = kernels::cuda::limits(
        {kernels::cuda::geometry_for(precision(), /*large=*/true), options.tensor_cores});
  } else if (options.device == Device::kAuto) {
    *this = Engine(alone_for(cluster, options),
                   qubits - std::clamp(qubits - kLeastGpuShardBits, 0, rank_bits), gates);
  }
  settle(qubits, rank_bits);
}

// A GPU's limits are set already. A shard holds the widest gate, and a row of a density matrix.
void Engine::settle(int qubits, int rank_bits) {
  const bool on_gpu = device() == Device::kGpu;
  const int least = options_.ranks == Ranks::kShard
                        ? std::max(kernels::kMaxStepWidth, on_gpu ? limits_.tile_bits : 0)
                        : (on_gpu ? kLeastGpuShardBits : kLeastCpuShardBits);
  rank_bits = std::clamp(qubits - least, 0, std::min(rank_bits, qubits / 2));
  if (!on_gpu) limits_ = kernels::cpu::limits(precision(), qubits - rank_bits);
  address_bits_ = std::max(qubits, limits_.tile_bits);
  if (rank_bits == 0) return;
  limits_.rank_bits = rank_bits;
  limits_.least_shard_bits = std::max(limits_.tile_bits, shard_bits() - kCopiedBelowShardBits);
  limits_.break_even_bits += rank_bits;
}

Engine::Engine(Precision precision, int qubits, const kernels::PassLimits& limits, MakeBackend make)
    : options_{.device = Device::kCpu, .precision = precision},
      limits_(limits),
      address_bits_(std::max(qubits, limits.tile_bits)),
      make_(std::move(make)) {}

Engine Engine::for_worker(int worker, int threads) const {
  Engine engine = *this;
  engine.options_.threads = threads;
  if (device() == Device::kGpu && worker > 0) {
    engine.make_ = [target = gpu_target(options_), threads,
                    queue = kernels::cuda::make_queue()](const kernels::Shape& shape) {
      return kernels::cuda::make_backend(target, shape, threads, queue.get());
    };
  }
  return engine;
}

Engine Engine::for_one_call() const {
  Engine engine = *this;
  engine.brief_ = world() == nullptr;  // Other ranks may read a shard.
  return engine;
}

Engine Engine::for_rows(std::size_t rows) const {
  Engine engine = *this;
  engine.limits_.break_even_bits -= static_cast<int>(std::bit_width(rows)) - 1;
  return engine;
}

std::shared_ptr<World> Engine::peers() const {
  return world() != nullptr ? nullptr : world_of(options_);
}

Engine Engine::alone(std::size_t rows) const {
  if (!peers()) return *this;
  require_room_on_ranks(options_, device(), bytes_needed() * static_cast<double>(rows));
  Engine engine = *this;
  engine.settled_free_ = bytes_free();
  engine.options_.ranks = Ranks::kIndependent;
  return engine;
}

Engine Engine::for_small_states(int qubits, bool many) const {
  if (device() != Device::kGpu || world() != nullptr) return *this;
  Engine engine = *this;
  engine.options_.tensor_cores &=
      many && kernels::cuda::best_target(Precision::kDouble).tensor_cores;
  kernels::cuda::Target target = gpu_target(engine.options_);
  const kernels::cuda::Geometry small = kernels::cuda::geometry_for(precision(), false);
  if (qubits <= small.tile_bits) target.geometry = small;
  engine.limits_ = kernels::cuda::limits(target);
  engine.address_bits_ = std::max(qubits, engine.limits_.tile_bits);
  engine.make_ = [target, threads = threads()](const kernels::Shape& shape) {
    return kernels::cuda::make_backend(target, shape, threads);
  };
  return engine;
}

// Each pass of a GPU costs a launch, however small the state.
std::size_t Engine::most_lone_gates() const {
  if (device() == Device::kGpu) return 1;
  return std::clamp<std::size_t>(kAmplitudesWorthAPlan >> address_bits_, 1, kGatesWorthAPlan);
}

double Engine::bytes_needed() const { return state_bytes(precision(), shard_bits()); }

std::uint64_t Engine::bytes_free() const {
  if (assumes_h100_) return kH100FreeBytes;
  return settled_free_ ? *settled_free_ : free_bytes_a_rank(options_, device());
}

std::optional<double> Engine::bytes_per_second() const {
  if (device() != Device::kGpu) return std::nullopt;
  return assumes_h100_ ? kH100BytesPerSecond : kernels::cuda::card().bytes_per_second;
}

std::unique_ptr<kernels::Backend> Engine::allocate(std::size_t rows) const {
  require_room_on_ranks(options_, device(), bytes_needed() * static_cast<double>(rows), shards());
  if (world() == nullptr) return allocate_shard(rows);
  std::unique_ptr<kernels::Backend> shard;
  world()->together([&] { shard = allocate_shard(1); });
  auto whole = std::make_unique<distributed::ShardedBackend>(*this, std::move(shard));
  whole->use_rows(rows);
  return whole;
}

std::unique_ptr<kernels::Backend> Engine::allocate_shard(std::size_t rows) const {
  const kernels::Shape shape{
      .precision = precision(), .address_bits = shard_bits(), .rows = rows, .brief = brief_};
  if (make_) return make_(shape);
  return device() == Device::kGpu
             ? kernels::cuda::make_backend(gpu_target(options_), shape, threads())
             : kernels::cpu::make_backend(shape, threads());
}

void copy_amplitudes(const Engine& into, void* to, const Engine& out_of, const void* from,
                     int bits) {
  const std::size_t bytes = amplitude_bytes(into.precision()) << bits;
  if (into.device() == Device::kGpu || out_of.device() == Device::kGpu) {
    kernels::cuda::copy(to, from, bytes);
  } else {
    kernels::cpu::copy_bytes(to, from, bytes, into.threads());
  }
}

}  // namespace qstride
