#include "simulator/state.h"

#include <algorithm>
#include <mutex>
#include <numeric>
#include <string>
#include <utility>
#include <variant>

#include "kernels/cpu/buffer.h"
#include "kernels/cpu/pages.h"
#include "kernels/errors.h"
#include "simulator/circuit_gates.h"
#include "simulator/density/mixed_readout.h"
#include "simulator/distributed/sharded_backend.h"
#include "simulator/method.h"
#include "simulator/misread.h"
#include "simulator/npy_file.h"
#include "simulator/ranks/job.h"
#include "simulator/ranks/process.h"
#include "simulator/readout.h"
#include "simulator/seed.h"
#include "simulator/state/impl.h"
#include "simulator/state/start.h"
#include "simulator/stopwatch.h"

namespace qstride {

State::State(int num_qubits, const Options& options, Method method) : num_qubits_(num_qubits) {
  check_options(options);
  impl_ = std::make_shared<Impl>(Circuit(num_qubits).num_qubits(), with_world(options),
                                 method == Method::kDensity);
}

State::State(State&&) noexcept = default;
State& State::operator=(State&&) noexcept = default;
State::~State() = default;

Device State::device() const {
  const std::scoped_lock lock(impl_->mutex);
  return (impl_->amplitudes ? *impl_->amplitudes : impl_->state()).engine.device();
}

const Options& State::options() const { return impl_->options; }

Precision State::precision() const { return impl_->options.precision; }

bool State::is_density_matrix() const { return impl_->mixed; }

int State::shards() const {
  const std::scoped_lock lock(impl_->mutex);
  return impl_->amplitudes ? impl_->amplitudes->engine.shards() : 1;
}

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
  impl_->finish();
  return impl_->timing;
}

void State::check_width(const Circuit& circuit) const {
  if (circuit.num_qubits() > num_qubits()) {
    throw InputError("the circuit has " + std::to_string(circuit.num_qubits()) +
                     " qubits, but the state has only " + std::to_string(num_qubits()));
  }
}

void State::apply(const Circuit& circuit, const Progress& progress) {
  as_job(options(), "apply", std::tie(circuit), [&] { apply(circuit, progress, nullptr); });
}

void State::apply(const Circuit& circuit, const Progress& progress, const InitialState* initial) {
  check_width(circuit);
  const auto is_plain_gate = [](const Op& op) { return std::holds_alternative<GateOp>(op); };
  if (!std::ranges::all_of(circuit.ops(), is_plain_gate)) {
    const Outline outline(circuit);
    if (!impl_->mixed) require_one_state(circuit, outline, "a state");
  }
  const std::scoped_lock lock(impl_->mutex);
  make_room(circuit, true, initial, progress);
  run(circuit, progress);
}

void State::make_room(const Circuit& circuit, bool may_grow_later, const InitialState* initial,
                      const Progress& progress) {
  if (initial == nullptr && impl_->amplitudes && impl_->wires.count() == num_qubits()) {
    return impl_->check_whole();
  }
  Wires wider = impl_->wires;
  initial != nullptr ? wider.add_all() : wider.add(circuit);
  impl_->widen(wider, &circuit, may_grow_later);
  if (initial == nullptr) return;
  const Stopwatch watch;
  start_from(*initial, *impl_->amplitudes, impl_->mixed, progress);
  impl_->timing.allocate += watch.milliseconds();
}

void State::run(const Circuit& circuit, const Progress& progress) {
  const Stopwatch watch;
  impl_->passes = impl_->run(circuit, progress);
  if (!impl_->loan.expired()) data();  // Borrowers see it in order, and done.
  impl_->timing.simulate = watch.milliseconds();
}

void State::fill(const std::function<std::size_t(Statevector&)>& write) {
  const Stopwatch watch;
  impl_->passes = write(*impl_->amplitudes);
  impl_->timing.simulate = watch.milliseconds();
}

std::vector<std::complex<double>> State::amplitudes(std::span<const std::uint64_t> indices) const {
  return as_job(options(), "amplitudes", std::tie(indices), [&] {
    if (impl_->mixed) refuse_amplitudes_of_matrix();
    return impl_->read_raw([&](const Readout& readout) { return readout.amplitudes(indices); });
  });
}

std::vector<double> State::probabilities(std::span<const int> qubits) const {
  std::vector<double> all;
  write_probabilities(qubits, [&](std::size_t count) { return kernels::cpu::grow_by(all, count); });
  return all;
}

void State::write_probabilities(std::span<const int> qubits, const Room<double>& room) const {
  as_job(options(), "probabilities", std::tie(qubits), [&] {
    impl_->read_outcomes([&](const Readout& readout) {
      readout.probabilities(qubits, 0,
                            [&](std::size_t count) { return impl_->claim(room, count).data(); });
    });
  });
}

std::vector<double> State::expectations(std::span<const Observable> observables,
                                        const Progress& progress) const {
  return as_job(options(), "expectations", std::tie(observables), [&] {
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
  });
}

Result State::sample(std::uint64_t shots, std::optional<std::uint64_t> seed,
                     const Progress& progress) const {
  return sample(Circuit(num_qubits()), shots, seed, progress);
}

Result State::sample(const Circuit& circuit, std::uint64_t shots, std::optional<std::uint64_t> seed,
                     const Progress& progress) const {
  return as_job(options(), "sample", std::tie(circuit, shots, seed), [&] {
    check_width(circuit);
    const Outline outline(circuit);
    Result result = sample(sampled_qubits(outline, num_qubits()), shots, seed, progress);
    result.samples = misread(result.samples, circuit, outline, result.seed, progress);
    if (outline.writes_clbits()) result.registers = circuit.registers();
    return result;
  });
}

Result State::sample(std::vector<int> measured, std::uint64_t shots,
                     std::optional<std::uint64_t> seed, const Progress& progress) const {
  const std::scoped_lock lock(impl_->mutex);
  Result result;
  result.num_qubits = num_qubits();
  result.device = device();
  result.precision = precision();
  result.shards = shards();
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
  as_job(options(), "copy_to", std::tie(), [&] {
    const std::size_t bytes = amplitude_bytes(precision());
    if (out.size() != raw_bytes()) {
      throw InputError("the state has " + std::to_string(raw_bytes()) + " bytes, not " +
                       std::to_string(out.size()));
    }
    impl_->read_raw([&](const Readout& readout) {
      const int threads = options().threads;
      const auto piece = [&](std::uint64_t first, int bits) {
        return out.subspan(first * bytes, bytes << bits);
      };
      const Statevector& state = *impl_->amplitudes;
      if (state.engine.device() != Device::kCpu || state.sharded() != nullptr) {
        return impl_->for_pieces(Impl::kPieceBits, progress, [&](std::uint64_t first, int bits) {
          readout.copy(first, bits, piece(first, bits).data());
        });
      }
      // A piece may have one amplitude of each cache line, so the CPU copies its own memory whole.
      constexpr std::size_t kMostUnclaimedBytes = std::size_t{256} << 20;
      impl_->for_pieces(Impl::kPieceBits, {}, [&](std::uint64_t first, int bits) {
        if (progress) progress(0);
        kernels::cpu::claim_pages(piece(first, bits), threads, out.size() > kMostUnclaimedBytes);
      });
      readout.copy_from_host(precision(), out.data(), threads, progress);
    });
  });
}

void State::save(const std::filesystem::path& path, const Progress& progress) const {
  as_job(options(), "save", std::tie(), [&] {
    raw_bytes();
    NpyFile file(path, precision(), num_qubits(), impl_->mixed);
    save(file, progress);
  });
}

void State::save(NpyFile& file, const Progress& progress) const {
  impl_->read_raw([&](const Readout& readout) {
    const std::size_t bytes =
        std::min(raw_bytes(), amplitude_bytes(precision()) << Impl::kFilePieceBits);
    const kernels::cpu::Buffer piece(bytes);
    impl_->for_pieces(Impl::kFilePieceBits, progress, [&](std::uint64_t first, int bits) {
      readout.copy(first, bits, piece.as<std::byte>());
      file.append({piece.as<std::byte>(), bytes});
    });
    file.commit();
  });
}

void* State::data() {
  return as_job(options(), "data", std::tie(), [&] {
    const std::scoped_lock lock(impl_->mutex);
    Wires all = impl_->wires;
    all.add_all();
    impl_->widen(all);
    if (shards() > 1) distributed::refuse_raw_memory();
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
  });
}

std::shared_ptr<void> State::share() {
  return as_job(options(), "share", std::tie(), [&] {
    const std::scoped_lock lock(impl_->mutex);
    void* const first = data();
    std::shared_ptr<void> loan = impl_->loan.lock();
    if (!loan) {
      // The loan keeps the amplitudes, and lets go of them while the weak pointer still stands.
      loan = {std::make_shared<std::shared_ptr<Impl>>(impl_), first};
      impl_->loan = loan;
      impl_->was_lent = true;
    }
    return loan;
  });
}

std::shared_ptr<void> State::copy_on(Device device) {
  return as_job(options(), "copy_on", std::tie(), [&] {
    const std::scoped_lock lock(impl_->mutex);
    const void* const first = data();
    const int bits = impl_->raw_wires().num_qubits();
    const Engine engine({.device = device, .precision = precision()}, bits, 0);
    const std::shared_ptr<kernels::Backend> copy = engine.allocate();
    copy_amplitudes(engine, copy->data(), impl_->amplitudes->engine, first, bits);
    return std::shared_ptr<void>(copy, copy->data());
  });
}

}  // namespace qstride
