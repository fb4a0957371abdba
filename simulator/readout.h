// Asks a back end about qubits and indices, through the map that says where they lie.
#pragma once

#include <complex>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "gates/pauli.h"
#include "kernels/backend.h"
#include "simulator/result.h"
#include "simulator/schedule/qubit_map.h"
#include "simulator/wires.h"

namespace qstride {

// These throw InputError.
void check_indices(std::span<const std::uint64_t> indices, int num_qubits);
void check_qubits(std::span<const int> qubits, int num_qubits);
void check_shots(std::uint64_t shots);

// The one that gives a Pauli string's value, without its weight. Nothing if the string leads out of
// the live addresses, where its value is zero.
std::optional<kernels::Correlation> correlation_of(const PauliTerm& term,
                                                   const schedule::QubitMap& map,
                                                   const Wires& wires);

class Readout {
 public:
  Readout(kernels::Backend& backend, const schedule::QubitMap& map, const Wires& wires)
      : backend_(backend), map_(map), wires_(wires) {}

  std::vector<std::complex<double>> amplitudes(std::span<const std::uint64_t> indices) const;

  // Those of each of the first 2^row_bits rows, one row after another. They go to the memory that
  // `room` returns for so many numbers.
  void probabilities(std::span<const int> qubits, int row_bits,
                     const std::function<double*(std::size_t)>& room) const;

  // <psi|P|psi> of each term, times its weight, for each of the first rows, one row after another.
  // A row is taken as it is, without normalising it.
  std::vector<double> term_values(std::span<const PauliTerm> terms, std::size_t rows = 1,
                                  const kernels::Poll& poll = {}) const;

  // The same, summed over the terms of each observable.
  std::vector<double> expectations(std::span<const Observable> observables, std::size_t rows = 1,
                                   const kernels::Poll& poll = {}) const;

  // Starts writing those with a calculator, to its memory.
  void expectations(std::span<const Observable> observables, std::size_t rows,
                    kernels::Calculator& calculator, double* out, const kernels::Poll& poll) const;

  // `measured` has the qubit of each classical bit, or -1.
  Samples sample(std::vector<int> measured, std::uint64_t shots, std::uint64_t seed,
                 const kernels::Poll& poll) const;

  // The shots up to ends[0] come from row 0, those from there up to ends[1] from row 1, and so on.
  Samples sample_rows(std::vector<int> measured, std::span<const std::size_t> ends,
                      std::uint64_t seed) const;

  // The 2^bits amplitudes from index `first` on, which is a multiple of their number.
  void copy(std::uint64_t first, int bits, void* out) const;

  // All of them, where the back end's data() is the whole state in the host's memory.
  void copy_from_host(Precision precision, void* out, int threads, const kernels::Poll& poll) const;

 private:
  // The step that flips each qubit. That of an idle one leads past the live addresses.
  kernels::Vectors raw_directions() const;

  // Each list gives one number of a row.
  void add_up(std::span<const std::span<const PauliTerm>> lists, std::size_t rows,
              kernels::Calculator& calculator, double* out, const kernels::Poll& poll) const;

  // The parities to sample. Each qubit of `measured` becomes the number of its parity.
  kernels::Vectors outcome_of(std::vector<int>& measured) const;

  kernels::Backend& backend_;
  const schedule::QubitMap& map_;
  const Wires& wires_;
};

// Sums |amplitude|^2 over live addresses, whose columns' highest bits ascend, by the outcome that
// has the same number. Outcomes that none reaches get zero.
void sum_by_outcome(kernels::Backend& backend, const kernels::AffineRange& addresses,
                    const kernels::AffineRange& outcomes, std::span<double> out);

// Throws ResourceError if `what` would not fit in the host's memory.
void require_host_memory(const char* what, double bytes);

}  // namespace qstride
