// What a State holds, for the files that make up its calls.
#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "gates/errors.h"
#include "kernels/cpu/pages.h"
#include "simulator/density/density.h"
#include "simulator/density/mixed_readout.h"
#include "simulator/readout.h"
#include "simulator/state.h"
#include "simulator/state/reduced.h"
#include "simulator/statevector.h"
#include "simulator/stopwatch.h"

namespace qstride {

struct State::Impl {
  // The state goes to the host in pieces of this many bits, with a call of `progress` between them.
  static constexpr int kPieceBits = 22;
  // Those of a file are smaller, so that the disk starts early and their buffer stays in the cache.
  static constexpr int kFilePieceBits = 19;

  Impl(int num_qubits, const Options& chosen, bool as_matrix)
      : options(chosen), mixed(as_matrix), wires(num_qubits) {}

  void check_whole() const {
    if (lost) throw InputError("this state was lost when a circuit on it stopped half way");
  }

  // Leaves everything as it was if the wider state does not fit.
  void widen(const Wires& wider, const Circuit* circuit = nullptr, bool may_grow_later = false);

  // Growing needs the old and the new state at once. Where that would stop a state from reaching a
  // width that fits, it takes that width's memory now.
  Engine leave_room(const Engine& needed, std::size_t gates) const;

  Statevector& state() {
    check_whole();
    if (!amplitudes) widen(wires);
    return *amplitudes;
  }

  // Returns the number of passes.
  std::size_t run(const Circuit& circuit, const Progress& progress);

  // Waits for a circuit that run() left to the device, and adds that to its time.
  void finish();

  // The state, ready to be read.
  Statevector& written();

  // Work on an exported array may be queued on any stream.
  void wait_for_borrowers() const;

  Reduced reduce(std::span<const int> qubits, bool either_side, const Progress& progress) const;

  // Memory for a result, whose fresh pages several threads have touched.
  template <class Number>
  std::span<Number> claim(const Room<Number>& room, std::size_t count) const {
    const std::span out(room(count), count);
    kernels::cpu::claim_pages(std::as_writable_bytes(out), options.threads);
    return out;
  }

  // Runs `read` with the state to itself, and times it.
  template <class Read>
  auto timed(Read read) {
    const std::scoped_lock lock(mutex);
    written();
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
      const std::optional doubled = mixed ? std::optional(wires.doubled()) : std::nullopt;
      return read(Readout(*amplitudes->backend, amplitudes->map, doubled ? *doubled : wires));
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
  void for_pieces(int piece_bits, const Progress& progress, Take take) const {
    const int qubits = (mixed ? 2 : 1) * wires.num_qubits();
    const int bits = std::min(qubits, piece_bits);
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
  Action lone_gate;                         // Kept for its memory.
  bool is_running = false;                  // Whether the latest circuit was not waited for.
  bool lost = false;
  bool normalised = false;   // Rounding lets the trace of a density matrix drift.
  std::weak_ptr<void> loan;  // Lives as long as any exported array.
  bool was_lent = false;
  std::size_t passes = 0;
  Timing timing;
};

}  // namespace qstride
