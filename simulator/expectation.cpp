// The part of Readout that turns Pauli strings into correlations between addresses.
#include <algorithm>
#include <optional>

#include "simulator/readout.h"

namespace qstride {
namespace {

struct LoweredTerm {
  kernels::Correlation correlation;
  std::size_t slot = 0;
};

}  // namespace

// Y is i X Z. With an odd number of them the correlation is imaginary, and brings one more i.
std::optional<kernels::Correlation> correlation_of(const PauliTerm& term,
                                                   const schedule::QubitMap& map,
                                                   const Wires& wires) {
  kernels::Correlation result;
  int ys = 0;
  for (const PauliFactor& factor : term.factors) {
    if (factor.signs()) result.sign ^= wires.parity(map, factor.qubit);
    if (!factor.flips()) continue;
    if (wires.is_idle(factor.qubit)) return std::nullopt;
    result.direction ^= map.directions[wires[factor.qubit]];
    ys += factor.signs() ? 1 : 0;
  }
  if (result.direction >= kernels::bit(map.live_bits)) return std::nullopt;
  if ((ys + 1) / 2 % 2 != 0) result.sign ^= kernels::kNegated;
  return result;
}

std::vector<double> Readout::term_values(std::span<const PauliTerm> terms, std::size_t rows,
                                         const kernels::Poll& poll) const {
  std::vector<LoweredTerm> lowered;
  for (std::size_t slot = 0; slot < terms.size() && rows > 0; ++slot) {
    if (const auto found = correlation_of(terms[slot], map_, wires_))
      lowered.push_back({*found, slot});
  }
  std::ranges::sort(lowered, {},
                    [](const LoweredTerm& term) { return term.correlation.direction; });

  std::vector<double> values(rows * terms.size());
  std::vector<kernels::Correlation> some;
  std::vector<double> sums;
  for (std::size_t first = 0; first < lowered.size(); first += some.size()) {
    if (first > 0 && poll) poll(static_cast<double>(first) / static_cast<double>(lowered.size()));
    some.clear();
    std::size_t directions = backend_.directions_between_polls(map_.live_bits, rows);
    for (const LoweredTerm& term : std::span(lowered).subspan(first)) {
      const bool another = some.empty() || some.back().direction != term.correlation.direction;
      if (another && directions-- == 0) break;
      some.push_back(term.correlation);
    }
    sums.resize(rows * some.size());
    backend_.correlate(map_.live_bits, some, sums);
    for (std::size_t i = 0; i < sums.size(); ++i) {
      const std::size_t slot = lowered[first + i % some.size()].slot;
      values[i / some.size() * terms.size() + slot] = terms[slot].weight * sums[i];
    }
  }
  return values;
}

std::vector<double> Readout::expectations(std::span<const Observable> observables, std::size_t rows,
                                          const kernels::Poll& poll) const {
  std::vector<PauliTerm> terms;
  for (const Observable& observable : observables) {
    terms.insert(terms.end(), observable.terms().begin(), observable.terms().end());
  }
  const std::vector<double> values = term_values(terms, rows, poll);
  std::vector<double> sums(rows * observables.size());
  auto value = values.begin();
  for (std::size_t i = 0; i < sums.size(); ++i) {
    for (std::size_t t = observables[i % observables.size()].terms().size(); t > 0; --t) {
      sums[i] += *value++;
    }
  }
  return sums;
}

}  // namespace qstride
