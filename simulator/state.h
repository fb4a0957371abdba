// A state vector or a density matrix that stays on its device.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "circuits/circuit.h"
#include "simulator/options.h"
#include "simulator/result.h"

namespace qstride {

class NpyFile;
struct Statevector;

// Qubit 0 is the least significant bit of an index. Calls from several threads take turns. Under
// mpirun all ranks make each call that changes or reads the amplitudes.
class State {
 public:
  // |0...0>. A qubit takes memory from the first gate on it, and Device::kAuto chooses again
  // whenever the state grows. Method::kDensity makes it a density matrix.
  State(int num_qubits, const Options& options, Method method = Method::kStatevector);
  State(State&&) noexcept;
  State& operator=(State&&) noexcept;
  ~State();

  int num_qubits() const { return num_qubits_; }
  const Options& options() const;
  Device device() const;
  Precision precision() const;
  bool is_density_matrix() const;

  // The parts that ranks hold of it. One, unless it is sharded.
  int shards() const;

  // Of the latest apply() and the latest readout. timing_ms() waits for the device.
  std::size_t passes() const;
  Timing timing_ms() const;

  // Applies the gates of a circuit of at most this width, in place, and leaves out its final
  // measurements. A state vector refuses a circuit that leaves no single state, and a density
  // matrix takes the average over its outcomes. If `progress` stops it, the state is lost, and
  // later calls say so. A GPU may still be at work on a few short gates when this returns; each
  // later call that reads the state, or its time, sees them done.
  void apply(const Circuit& circuit, const Progress& progress = {});

  // A density matrix has none.
  std::vector<std::complex<double>> amplitudes(std::span<const std::uint64_t> indices) const;

  // The 2^k marginal probabilities; qubits[0] is the least significant bit of an outcome.
  std::vector<double> probabilities(std::span<const int> qubits) const;

  // The same, into the memory that `room` returns for so many numbers. That need not be cleared,
  // which saves a pass over a large result.
  template <class Number>
  using Room = std::function<Number*(std::size_t)>;
  void write_probabilities(std::span<const int> qubits, const Room<double>& room) const;

  // Terms with X or Y on the same qubits share one read of the state.
  std::vector<double> expectations(std::span<const Observable> observables,
                                   const Progress& progress = {}) const;
  double expectation(const Observable& observable) const {
    return expectations({&observable, 1})[0];
  }

  std::vector<double> variances(std::span<const Observable> observables,
                                const Progress& progress = {}) const;

  // The next five sum in double, give no memory to idle qubits, and move no amplitude.

  // The 4^k entries of the density matrix of k qubits, row by row; qubits[0] is the least
  // significant bit of an index.
  std::vector<std::complex<double>> reduced(std::span<const int> qubits,
                                            const Progress& progress = {}) const;
  void write_reduced(std::span<const int> qubits, const Room<std::complex<double>>& room,
                     const Progress& progress = {}) const;

  // Its von Neumann entropy, in bits.
  double entropy(std::span<const int> qubits, const Progress& progress = {}) const;

  // <this|other>, of state vectors of one width on any devices and in any precisions.
  std::complex<double> overlap(const State& other, const Progress& progress = {}) const;

  // |<this|other>|^2, and for density matrices (tr sqrt(sqrt(a) b sqrt(a)))^2.
  double fidelity(const State& other, const Progress& progress = {}) const;

  // Measures all qubits `shots` times, without changing the state.
  Result sample(std::uint64_t shots, std::optional<std::uint64_t> seed = {},
                const Progress& progress = {}) const;

  // As above, with the measurements that end `circuit`, if it has any.
  Result sample(const Circuit& circuit, std::uint64_t shots, std::optional<std::uint64_t> seed = {},
                const Progress& progress = {}) const;

  // The next six give a density matrix as its 4^n entries, row by row.

  // The size of all 2^n amplitudes. Throws ResourceError if nothing could hold them.
  std::size_t raw_bytes() const;

  // Copies all 2^n amplitudes, in natural order and the state's precision, to host memory.
  void copy_to(std::span<std::byte> out, const Progress& progress = {}) const;

  // Streams the same to a .npy file. The file appears whole or not at all.
  void save(const std::filesystem::path& path, const Progress& progress = {}) const;

  // Puts the amplitudes into natural order, in place, and returns them in the device's memory.
  // The order holds until the next apply(). A sharded state refuses this and the next two.
  void* data();

  // The same address, with a share in the memory, which then outlives this object. While a copy of
  // the pointer lives, apply() leaves natural order there. On a GPU the amplitudes are ready for
  // any stream, and each later call first waits for all streams.
  std::shared_ptr<void> share();

  // As data(), and then a copy in memory of its own, on Device::kCpu or Device::kGpu.
  std::shared_ptr<void> copy_on(Device device);

 private:
  friend class Simulator;
  struct Impl;

  // Only a state that has not been used takes an initial one.
  void apply(const Circuit& circuit, const Progress& progress, const InitialState* initial);

  // The two halves of apply(), which leave the check of the circuit to the caller.
  void make_room(const Circuit& circuit, bool may_grow_later, const InitialState* initial = nullptr,
                 const Progress& progress = {});
  void run(const Circuit& circuit, const Progress& progress);

  // Has `write` fill a new state vector that has its room, and return the number of passes.
  void fill(const std::function<std::size_t(Statevector&)>& write);

  // `measured` has the qubit of each classical bit, or -1.
  Result sample(std::vector<int> measured, std::uint64_t shots, std::optional<std::uint64_t> seed,
                const Progress& progress) const;
  void check_width(const Circuit& circuit) const;
  void save(NpyFile& file, const Progress& progress) const;

  int num_qubits_;
  std::shared_ptr<Impl> impl_;
};

}  // namespace qstride
