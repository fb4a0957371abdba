#include "simulator/state.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <numeric>
#include <random>
#include <string>

#include "simulator/engine.h"
#include "simulator/npy_file.h"
#include "simulator/readout.h"
#include "simulator/schedule/restore.h"
#include "simulator/schedule/scheduler.h"
#include "simulator/stopwatch.h"

namespace qstride {
namespace {

// What Device::kAuto expects of a state that comes without a circuit.
constexpr std::size_t kUsualGatesPerQubit = 30;

// The state goes to the host in pieces of this many bits, with a call of `progress` between them.
constexpr int kPieceBits = 22;

// Seeds that are drawn stay below 2^53, so that any reader of JSON can give them back exactly.
std::uint64_t draw_seed() {
  static thread_local std::random_device entropy;
  return std::uniform_int_distribution<std::uint64_t>(0, kernels::low_bits(53))(entropy);
}

}  // namespace

struct State::Impl {
  Impl(int qubits, const Engine& chosen)
      : num_qubits(qubits),
        engine(chosen),
        backend(engine.allocate()),
        map(engine.address_bits()) {}

  void check_whole() const {
    if (lost) throw InputError("this state was lost when a circuit on it stopped half way");
  }

  // Returns the number of passes.
  std::size_t run(const Circuit& circuit, const Progress& progress) {
    check_whole();
    schedule::Scheduler scheduler(circuit, engine.limits(), map);
    double before = 0;
    double after = 0;
    const kernels::Poll poll = [&](double share) {
      if (progress) progress(before + share * (after - before));
    };
    lost = true;
    std::size_t count = 0;
    for (; scheduler.advance(); ++count) {
      after = std::max(after, scheduler.progress());
      poll(0);
      backend->run(scheduler.pass(), scheduler.coefficients(), poll);
      before = after;
    }
    map = scheduler.map();
    backend->wait(poll);
    lost = false;
    return count;
  }

  // Runs `read` with the state to itself, and times it.
  template <class Read>
  auto read(Read read) {
    const std::scoped_lock lock(mutex);
    check_whole();
    if (map.live_bits == 0) run(Circuit(num_qubits), {});
    struct Record {
      double& elapsed;
      Stopwatch watch;
      ~Record() { elapsed = watch.milliseconds(); }
    } const record{timing.readout, {}};
    return read(Readout(*backend, map, num_qubits));
  }

  // Calls `take` with the first index and the bits of each piece.
  template <class Take>
  void for_pieces(const Progress& progress, Take take) const {
    const int bits = std::min(num_qubits, kPieceBits);
    const std::uint64_t size = kernels::bit(num_qubits);
    for (std::uint64_t first = 0; first < size; first += kernels::bit(bits)) {
      if (progress) progress(static_cast<double>(first) / static_cast<double>(size));
      take(first, bits);
    }
  }

  const int num_qubits;
  const Engine engine;
  const std::unique_ptr<kernels::Backend> backend;
  // Recursive, so that a progress callback which looks at the state is refused and does not hang.
  std::recursive_mutex mutex;
  schedule::QubitMap map;
  bool lost = false;
  std::size_t passes = 0;
  Timing timing;
};

State::State(int num_qubits, const Options& options)
    : State(num_qubits, kUsualGatesPerQubit * std::max(num_qubits, 0), options) {}

State::State(int num_qubits, std::size_t expected_gates, const Options& options) {
  const Stopwatch watch;
  const Engine engine(options, num_qubits, expected_gates);
  if (engine.device() == Device::kGpu) {
    // CUDA sets up its kernels, copies and events at their first use. That belongs to starting it.
    static std::array<std::once_flag, 2> started;
    std::call_once(started[static_cast<int>(options.precision)], [&] {
      Options on_gpu = options;
      on_gpu.device = Device::kGpu;
      Impl small(1, Engine(on_gpu, 1, 0));
      small.run(Circuit(1).append("h", {0}), {});
      small.read([](const Readout& readout) { return readout.sample({0}, 1, 0); });
    });
  }
  impl_ = std::make_unique<Impl>(num_qubits, engine);
  impl_->timing.allocate = watch.milliseconds();
}

State::State(State&&) noexcept = default;
State& State::operator=(State&&) noexcept = default;
State::~State() = default;

int State::num_qubits() const { return impl_->num_qubits; }
Device State::device() const { return impl_->engine.device(); }
Precision State::precision() const { return impl_->engine.precision(); }

std::size_t State::passes() const {
  const std::scoped_lock lock(impl_->mutex);
  return impl_->passes;
}

Timing State::timing_ms() const {
  const std::scoped_lock lock(impl_->mutex);
  return impl_->timing;
}

void State::check_width(const Circuit& circuit) const {
  if (circuit.num_qubits() > num_qubits()) {
    throw InputError("the circuit has " + std::to_string(circuit.num_qubits()) +
                     " qubits, but the state has only " + std::to_string(num_qubits()));
  }
}

void State::apply(const Circuit& circuit, const Progress& progress) {
  check_width(circuit);
  const std::scoped_lock lock(impl_->mutex);
  const Stopwatch watch;
  impl_->passes = impl_->run(circuit, progress);
  impl_->timing.simulate = watch.milliseconds();
}

std::vector<std::complex<double>> State::amplitudes(std::span<const std::uint64_t> indices) const {
  return impl_->read([&](const Readout& readout) { return readout.amplitudes(indices); });
}

std::vector<double> State::probabilities(std::span<const int> qubits) const {
  return impl_->read([&](const Readout& readout) { return readout.probabilities(qubits); });
}

Result State::sample(std::uint64_t shots, std::optional<std::uint64_t> seed) const {
  return sample(Circuit(num_qubits()), shots, seed);
}

Result State::sample(const Circuit& circuit, std::uint64_t shots,
                     std::optional<std::uint64_t> seed) const {
  check_width(circuit);
  std::vector<int> measured = circuit.measured_qubits();
  if (measured.empty()) {
    measured.resize(num_qubits());
    std::iota(measured.begin(), measured.end(), 0);
  }
  const std::scoped_lock lock(impl_->mutex);
  Result result;
  result.num_qubits = num_qubits();
  result.device = device();
  result.precision = precision();
  result.seed = seed ? *seed : draw_seed();
  result.samples = impl_->read([&](const Readout& readout) {
    return readout.sample(std::move(measured), shots, result.seed);
  });
  result.passes = impl_->passes;
  result.timing_ms = impl_->timing;
  return result;
}

void State::copy_to(std::span<std::byte> out, const Progress& progress) const {
  const std::size_t bytes = amplitude_bytes(precision());
  if (out.size() != bytes << num_qubits()) {
    throw InputError("the state has " + std::to_string(bytes << num_qubits()) + " bytes, not " +
                     std::to_string(out.size()));
  }
  impl_->read([&](const Readout& readout) {
    impl_->for_pieces(progress, [&](std::uint64_t first, int bits) {
      readout.copy(first, bits, &out[first * bytes]);
    });
  });
}

void State::save(const std::filesystem::path& path, const Progress& progress) const {
  NpyFile file(path, precision(), num_qubits());
  save(file, progress);
}

void State::save(NpyFile& file, const Progress& progress) const {
  impl_->read([&](const Readout& readout) {
    std::vector<std::byte> piece;
    impl_->for_pieces(progress, [&](std::uint64_t first, int bits) {
      piece.resize(amplitude_bytes(precision()) << bits);
      readout.copy(first, bits, piece.data());
      file.append(piece);
    });
    file.commit();
  });
}

void* State::data() {
  return impl_->read([&](const Readout&) {
    Impl& state = *impl_;
    const kernels::Poll poll = [](double) {};
    state.lost = true;
    state.backend->clear_above(state.map.live_bits);
    for (const kernels::Pass& pass : schedule::plan_restore(state.map, state.engine.limits())) {
      state.backend->run(pass, {}, poll);
    }
    state.backend->wait(poll);
    state.map = schedule::QubitMap(state.map.size());
    state.map.live_bits = state.map.size();
    state.lost = false;
    return state.backend->data();
  });
}

}  // namespace qstride
