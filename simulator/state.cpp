#include "simulator/state.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <mutex>
#include <numeric>
#include <string>
#include <utility>

#include "kernels/errors.h"
#include "simulator/circuit_gates.h"
#include "simulator/density/density.h"
#include "simulator/density/mixed_readout.h"
#include "simulator/method.h"
#include "simulator/misread.h"
#include "simulator/npy_file.h"
#include "simulator/readout.h"
#include "simulator/seed.h"
#include "simulator/statevector.h"
#include "simulator/stopwatch.h"

namespace qstride {
namespace {

// The state goes to the host in pieces of this many bits, with a call of `progress` between them.
constexpr int kPieceBits = 22;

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

struct State::Impl {
  Impl(int num_qubits, const Options& chosen, bool as_matrix)
      : options(chosen), mixed(as_matrix), wires(num_qubits) {}

  void check_whole() const {
    if (lost) throw InputError("this state was lost when a circuit on it stopped half way");
  }

  // Leaves everything as it was if the wider state does not fit.
  void widen(const Wires& wider, const Circuit* circuit = nullptr, bool may_grow_later = false) {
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

  // Growing needs the old and the new state at once. Where that would stop a state from reaching a
  // width that fits, it takes that width's memory now.
  Engine leave_room(const Engine& needed, std::size_t gates) const {
    const int idle = wires.num_qubits() - needed.address_bits();
    if (needed.address_bits() < kLargeQubits || idle <= 0) return needed;
    const double whole = std::ldexp(needed.bytes_needed(), idle);
    const auto free = static_cast<double>(needed.bytes_free());
    if (whole > free || whole + needed.bytes_needed() <= free) return needed;
    Options same = options;
    same.device = needed.device();
    return {same, wires.num_qubits(), gates};
  }

  Statevector& state() {
    check_whole();
    if (!amplitudes) widen(wires);
    return *amplitudes;
  }

  // Returns the number of passes.
  std::size_t run(const Circuit& circuit, const Progress& progress) {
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
    const kernels::Poll poll = [&](double share) {
      done = std::max(done, share * gates.share_read());
      if (progress) progress(done);
    };
    lost = true;
    const std::size_t count = amplitudes->run(std::ref(gates), poll);
    amplitudes->backend->wait(poll);
    lost = false;
    return count;
  }

  // Runs `read` with the state to itself, and times it.
  template <class Read>
  auto timed(Read read) {
    const std::scoped_lock lock(mutex);
    if (state().map.live_bits == 0) run(Circuit(1), {});
    struct Record {
      double& elapsed;
      Stopwatch watch;
      ~Record() { elapsed = watch.milliseconds(); }
    } const record{timing.readout, {}};
    return read();
  }

  // For the amplitudes, or the entries of a density matrix.
  template <class Read>
  auto read_raw(Read read) {
    return timed([&] {
      if (mixed && !std::exchange(normalised, true)) density::normalise(*amplitudes, wires);
      return read(Readout(*amplitudes->backend, amplitudes->map, raw_wires()));
    });
  }

  // For what measuring gives.
  template <class Read>
  auto read_outcomes(Read read) {
    if (!mixed) return read_raw(read);
    return timed([&] {
      const Statevector pure = density::MixedReadout(*amplitudes, wires).outcomes(options.threads);
      return read(Readout(*pure.backend, pure.map, wires));
    });
  }

  Wires raw_wires() const { return mixed ? wires.doubled() : wires; }

  // Calls `take` with the first index and the bits of each piece.
  template <class Take>
  void for_pieces(const Progress& progress, Take take) const {
    const int qubits = raw_wires().num_qubits();
    const int bits = std::min(qubits, kPieceBits);
    const std::uint64_t size = kernels::bit(qubits);
    for (std::uint64_t first = 0; first < size; first += kernels::bit(bits)) {
      if (progress) progress(static_cast<double>(first) / static_cast<double>(size));
      take(first, bits);
    }
  }

  const Options options;
  const bool mixed;
  // Recursive, so that a progress callback which looks at the state is refused and does not hang.
  std::recursive_mutex mutex;
  Wires wires;
  std::unique_ptr<Statevector> amplitudes;  // From their first use.
  bool lost = false;
  bool normalised = false;  // Rounding lets the trace of a density matrix drift.
  std::size_t passes = 0;
  Timing timing;
};

State::State(int num_qubits, const Options& options, Method method) : num_qubits_(num_qubits) {
  check_options(options);
  impl_ =
      std::make_unique<Impl>(Circuit(num_qubits).num_qubits(), options, method == Method::kDensity);
}

State::State(State&&) noexcept = default;
State& State::operator=(State&&) noexcept = default;
State::~State() = default;

Device State::device() const {
  const std::scoped_lock lock(impl_->mutex);
  return (impl_->amplitudes ? *impl_->amplitudes : impl_->state()).engine.device();
}

Precision State::precision() const { return impl_->options.precision; }

bool State::is_density_matrix() const { return impl_->mixed; }

std::size_t State::raw_bytes() const {
  constexpr int kMostRawQubits = 44;
  const int bits = (impl_->mixed ? 2 : 1) * num_qubits();
  if (bits > kMostRawQubits) {
    throw ResourceError("a raw state spans every qubit, idle or not, and " +
                        std::to_string(num_qubits()) +
                        " are more than any memory or disk holds; ask for shots or probabilities");
  }
  return amplitude_bytes(precision()) << bits;
}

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
  const Outline outline(circuit);
  if (!impl_->mixed) require_one_state(circuit, outline, "a state");
  const std::scoped_lock lock(impl_->mutex);
  make_room(circuit, true);
  run(circuit, progress);
}

void State::make_room(const Circuit& circuit, bool may_grow_later) {
  Wires wider = impl_->wires;
  wider.add(circuit);
  impl_->widen(wider, &circuit, may_grow_later);
}

void State::run(const Circuit& circuit, const Progress& progress) {
  const Stopwatch watch;
  impl_->passes = impl_->run(circuit, progress);
  impl_->timing.simulate = watch.milliseconds();
}

std::vector<std::complex<double>> State::amplitudes(std::span<const std::uint64_t> indices) const {
  if (impl_->mixed) refuse_amplitudes_of_matrix();
  return impl_->read_raw([&](const Readout& readout) { return readout.amplitudes(indices); });
}

std::vector<double> State::probabilities(std::span<const int> qubits) const {
  return impl_->read_outcomes(
      [&](const Readout& readout) { return readout.probabilities(qubits); });
}

std::vector<double> State::expectations(std::span<const Observable> observables,
                                        const Progress& progress) const {
  for (const Observable& observable : observables) observable.check_width(num_qubits());
  if (!impl_->mixed) {
    return impl_->read_raw(
        [&](const Readout& readout) { return readout.expectations(observables, 1, progress); });
  }
  return impl_->timed([&] {
    const density::MixedReadout readout(*impl_->amplitudes, impl_->wires);
    std::vector<double> values = readout.expectations(observables, progress);
    for (const double trace = readout.trace(); double& value : values) value /= trace;
    return values;
  });
}

Result State::sample(std::uint64_t shots, std::optional<std::uint64_t> seed,
                     const Progress& progress) const {
  return sample(Circuit(num_qubits()), shots, seed, progress);
}

Result State::sample(const Circuit& circuit, std::uint64_t shots, std::optional<std::uint64_t> seed,
                     const Progress& progress) const {
  check_width(circuit);
  const Outline outline(circuit);
  Result result = sample(sampled_qubits(outline, num_qubits()), shots, seed, progress);
  result.samples = misread(result.samples, circuit, outline, result.seed, progress);
  if (outline.writes_clbits()) result.registers = circuit.registers();
  return result;
}

Result State::sample(std::vector<int> measured, std::uint64_t shots,
                     std::optional<std::uint64_t> seed, const Progress& progress) const {
  const std::scoped_lock lock(impl_->mutex);
  Result result;
  result.num_qubits = num_qubits();
  result.device = device();
  result.precision = precision();
  result.seed = settle_seed(seed);
  result.method = impl_->mixed ? Method::kDensity : Method::kStatevector;
  result.samples = impl_->read_outcomes([&](const Readout& readout) {
    return readout.sample(std::move(measured), shots, result.seed, progress);
  });
  result.passes = impl_->passes;
  result.timing_ms = impl_->timing;
  return result;
}

void State::copy_to(std::span<std::byte> out, const Progress& progress) const {
  const std::size_t bytes = amplitude_bytes(precision());
  if (out.size() != raw_bytes()) {
    throw InputError("the state has " + std::to_string(raw_bytes()) + " bytes, not " +
                     std::to_string(out.size()));
  }
  impl_->read_raw([&](const Readout& readout) {
    impl_->for_pieces(progress, [&](std::uint64_t first, int bits) {
      readout.copy(first, bits, &out[first * bytes]);
    });
  });
}

void State::save(const std::filesystem::path& path, const Progress& progress) const {
  raw_bytes();
  NpyFile file(path, precision(), num_qubits(), impl_->mixed);
  save(file, progress);
}

void State::save(NpyFile& file, const Progress& progress) const {
  impl_->read_raw([&](const Readout& readout) {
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
  const std::scoped_lock lock(impl_->mutex);
  Wires all = impl_->wires;
  all.add_all();
  impl_->widen(all);
  return impl_->read_raw([&](const Readout&) {
    const Wires raw = impl_->raw_wires();
    std::vector<int> qubits(raw.num_qubits());
    std::iota(qubits.begin(), qubits.end(), 0);
    impl_->lost = true;
    impl_->amplitudes->sort(raw.of(qubits));
    impl_->wires = Wires::all(num_qubits());
    schedule::QubitMap& map = impl_->amplitudes->map;
    for (int b = 0; const int wire : impl_->raw_wires().of(qubits)) {
      map.directions[wire] = map.parities[wire] = kernels::bit(b++);
    }
    impl_->lost = false;
    return impl_->amplitudes->row(0);
  });
}

}  // namespace qstride
