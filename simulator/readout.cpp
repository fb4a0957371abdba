#include "simulator/readout.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <memory>
#include <string>

#include "gates/errors.h"
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/pages.h"
#include "kernels/cpu/readout.h"
#include "kernels/errors.h"
#include "kernels/random.h"
#include "kernels/ranks/launch.h"
#include "kernels/subspace.h"
#include "simulator/ranks/job.h"

namespace qstride {

using kernels::bit;
using kernels::Index;
using kernels::Vectors;

void require_host_memory(const char* what, double bytes) {
  constexpr double kWorthAsking = 1 << 26;  // Finding out takes longer than a small job.
  if (bytes < kWorthAsking) return;
  // Within a job, each rank of this host is about to take as much.
  const int ranks = seed_of_job() ? kernels::ranks::launch().local_size : 1;
  const auto free = static_cast<double>(kernels::cpu::machine().free_bytes);
  if (bytes * ranks <= free) return;
  throw ResourceError(
      std::string(what) + " would need " + format_bytes(bytes) + " of host memory" +
      (ranks > 1 ? " on each of a host's " + std::to_string(ranks) + " ranks" : "") + ", but " +
      format_bytes(free) + " are free");
}

void check_indices(std::span<const std::uint64_t> indices, int num_qubits) {
  for (const std::uint64_t index : indices) {
    if (static_cast<int>(std::bit_width(index)) > num_qubits) {
      throw InputError("amplitude index " + std::to_string(index) + " is out of range: " +
                       std::to_string(num_qubits) + " qubits have indices 0 to " +
                       std::to_string(kernels::low_bits(num_qubits)));
    }
  }
}

void check_qubits(std::span<const int> qubits, int num_qubits) {
  for (const int qubit : qubits) {
    if (qubit < 0 || qubit >= num_qubits) {
      throw InputError("qubit " + std::to_string(qubit) +
                       " is out of range: the state has qubits 0 to " +
                       std::to_string(num_qubits - 1));
    }
  }
  if (std::ranges::adjacent_find(qubits, std::greater_equal()) == qubits.end()) return;
  std::vector<int> sorted(qubits.begin(), qubits.end());
  std::ranges::sort(sorted);
  if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end()) {
    throw InputError("qubit " + std::to_string(*twice) + " is listed twice");
  }
}

void check_shots(std::uint64_t shots) {
  if (shots > kMaxShots) {
    throw InputError(std::to_string(shots) + " shots are more than the limit of " +
                     std::to_string(kMaxShots) + " a run");
  }
  require_host_memory("the shots", static_cast<double>(shots * sizeof(std::uint64_t)));
}

std::vector<std::complex<double>> Readout::amplitudes(
    std::span<const std::uint64_t> indices) const {
  check_indices(indices, wires_.num_qubits());
  std::vector<Index> addresses;
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < indices.size(); ++i) {
    const std::optional<Index> index = wires_.index_of(indices[i]);
    if (const Index address = map_.address_of(index.value_or(0));
        index && address < bit(map_.live_bits)) {
      addresses.push_back(address);
      places.push_back(i);
    }
  }
  std::vector<std::complex<double>> live(addresses.size());
  backend_.read(addresses, live);
  std::vector<std::complex<double>> all(indices.size());
  for (std::size_t i = 0; i < live.size(); ++i) all[places[i]] = live[i];
  return all;
}

void Readout::probabilities(std::span<const int> qubits, int row_bits,
                            const std::function<double*(std::size_t)>& room) const {
  check_qubits(qubits, wires_.num_qubits());
  require_host_memory("the probabilities",
                      std::ldexp(2.0 * sizeof(double), static_cast<int>(qubits.size())));
  Vectors outcome;
  for (const int qubit : qubits) outcome.push_back(wires_.parity(map_, qubit));

  Vectors columns = kernels::unit_vectors(map_.live_bits);
  Vectors effects;
  for (const Index column : columns) effects.push_back(kernels::flips(outcome, column));
  for (int b = 0; b < row_bits; ++b) {
    columns.push_back(bit(map_.size() + b));
    effects.push_back(bit(outcome.size() + b));
  }
  const std::size_t count = bit(outcome.size() + row_bits);
  sum_by_outcome(backend_, {0, columns}, {kernels::value_at(outcome, 0), effects},
                 {room(count), count});
}

// A column either reaches new outcomes, or is joined by lower ones to change none.
void sum_by_outcome(kernels::Backend& backend, const kernels::AffineRange& addresses,
                    const kernels::AffineRange& outcomes, std::span<double> out) {
  kernels::Basis effects;
  Vectors kept_columns;
  Vectors columns;
  Index kept = 0;
  for (int b = 0; b < std::ssize(addresses.columns); ++b) {
    const Index column = addresses.columns[b];
    const Index selection = effects.add(outcomes.columns[b]);
    if (effects.size() > kept_columns.size()) {
      kept_columns.push_back(column);
      columns.push_back(column);
      kept |= bit(b);
    } else {
      columns.push_back(column ^ kernels::combine(kept_columns, selection));
    }
  }
  // Where the outcomes are nearly as many as the amplitudes, sorting them afterwards takes longer
  // than reading the state in their order.
  constexpr int kFewSummedBits = 3;
  if (bit(effects.size()) == out.size() && columns.size() - effects.size() <= kFewSummedBits) {
    const auto address_of = [&](Index outcome) {
      return kernels::combine(kept_columns, effects.expand(outcome).selection);
    };
    Vectors ordered;
    for (int b = 0; b < columns.size(); ++b) {
      if ((kept & bit(b)) == 0) ordered.push_back(columns[b]);
    }
    kept = kernels::low_bits(effects.size()) << ordered.size();
    for (int b = 0; b < effects.size(); ++b) ordered.push_back(address_of(bit(b)));
    return backend.marginal({addresses.origin ^ address_of(outcomes.origin), ordered}, kept, out);
  }
  std::vector<double> sums(bit(effects.size()));
  backend.marginal({addresses.origin, columns}, kept, sums);

  if (sums.size() < out.size()) std::ranges::fill(out, 0.0);
  Index place = outcomes.origin;
  for (Index i = 0; i < sums.size(); ++i) {
    if (i > 0) place ^= effects.vectors()[std::countr_zero(i)];
    out[place] = sums[i ^ i >> 1];
  }
}

Vectors Readout::outcome_of(std::vector<int>& measured) const {
  std::vector<int> qubits;
  Vectors outcome;
  for (int& source : measured) {
    if (source >= 0 && wires_.is_idle(source)) source = -1;
    if (source < 0) continue;
    const auto position = std::ranges::find(qubits, source) - qubits.begin();
    if (position == std::ssize(qubits)) {
      qubits.push_back(source);
      outcome.push_back(wires_.parity(map_, source));
    }
    source = static_cast<int>(position);
  }
  return outcome;
}

Samples Readout::sample(std::vector<int> measured, std::uint64_t shots, std::uint64_t seed,
                        const kernels::Poll& poll) const {
  check_shots(shots);
  const Vectors outcome = outcome_of(measured);
  // Left unwritten, so that a GPU's work hides the first touch of its pages.
  const std::shared_ptr outcomes = std::make_unique_for_overwrite<std::uint64_t[]>(shots);
  kernels::cpu::ask_for_huge_pages(outcomes.get(), shots * sizeof(std::uint64_t));
  constexpr std::uint64_t kShotsBetweenPolls = 1 << 21;
  for (std::uint64_t first = 0; first < shots; first += kShotsBetweenPolls) {
    if (first > 0 && poll) poll(static_cast<double>(first) / static_cast<double>(shots));
    backend_.sample(0, map_.live_bits, seed + kernels::scramble(first), outcome,
                    {outcomes.get() + first, std::min(kShotsBetweenPolls, shots - first)});
  }
  return {outcomes, shots, 1, std::move(measured)};
}

Samples Readout::sample_rows(std::vector<int> measured, std::span<const std::size_t> ends,
                             std::uint64_t seed) const {
  const Vectors outcome = outcome_of(measured);
  const std::shared_ptr outcomes = std::make_unique_for_overwrite<std::uint64_t[]>(ends.back());
  backend_.sample_rows(ends, map_.live_bits, seed, outcome, {outcomes.get(), ends.back()});
  return {outcomes, ends.back(), 1, std::move(measured)};
}

Vectors Readout::raw_directions() const {
  Vectors directions;
  int beyond = map_.size();
  for (int qubit = 0; qubit < wires_.num_qubits(); ++qubit) {
    directions.push_back(wires_.is_idle(qubit) ? bit(beyond++) : map_.directions[wires_[qubit]]);
  }
  return directions;
}

void Readout::copy(std::uint64_t first, int bits, void* out) const {
  const Vectors directions = raw_directions();
  backend_.gather(
      map_.live_bits,
      {map_.address_of(0) ^ kernels::combine(directions, first), std::span(directions).first(bits)},
      out);
}

void Readout::copy_from_host(Precision precision, void* out, int threads,
                             const kernels::Poll& poll) const {
  const Vectors directions = raw_directions();
  kernels::cpu::Team team(threads);
  kernels::cpu::gather({backend_.data(), precision, {map_.address_of(0), directions}},
                       map_.live_bits, out, team, poll);
}

}  // namespace qstride
