// The part of Readout that turns Pauli strings into correlations between addresses.
#include <algorithm>
#include <functional>
#include <optional>

#include "kernels/rows/calculator.h"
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

void Readout::add_up(std::span<const std::span<const PauliTerm>> lists, std::size_t rows,
                     kernels::Calculator& calculator, double* out,
                     const kernels::Poll& poll) const {
  if (rows == 0 || lists.empty()) return;
  std::vector<LoweredTerm> lowered;
  kernels::KeptLists<kernels::AddUp::Addend>::Numbered addends;
  for (std::size_t list = 0; list < lists.size(); ++list) {
    for (const PauliTerm& term : lists[list]) {
      const auto found = correlation_of(term, map_, wires_);
      if (!found) continue;
      lowered.push_back({*found, addends.size()});
      addends.push_back({list, {{}, term.weight}});
    }
  }
  std::ranges::sort(lowered, {},
                    [](const LoweredTerm& term) { return term.correlation.direction; });

  const auto memory = calculator.allocate(rows * lowered.size() * sizeof(double));
  const kernels::Sums sums{static_cast<double*>(memory.get()), rows};
  std::vector<kernels::Correlation> some;
  for (std::uint32_t first = 0; first < lowered.size(); first += some.size()) {
    const auto report = [&](double share) {
      if (!poll) return;
      poll((first + share * static_cast<double>(some.size())) /
           static_cast<double>(lowered.size()));
    };
    if (first > 0 && poll) {
      backend_.wait([&](double /*share*/) { report(0); });
      report(0);
    }
    some.clear();
    std::size_t directions = backend_.directions_in_call(map_.live_bits);
    for (const LoweredTerm& term : std::span(lowered).subspan(first)) {
      const bool another = some.empty() || some.back().direction != term.correlation.direction;
      if (another && directions-- == 0) break;
      some.push_back(term.correlation);
    }
    backend_.correlate(map_.live_bits, some, sums.block(first, some.size()), std::ref(report));
    const auto width = static_cast<std::uint32_t>(some.size());
    for (std::uint32_t i = 0; i < width; ++i) {
      addends[lowered[first + i].slot].second.place = {first, width, i};
    }
  }
  const kernels::KeptLists<kernels::AddUp::Addend> kept(lists.size(), addends);
  calculator.run(kernels::AddUp{kept.view(), sums, out, lists.size()}, {0, rows}, poll);
}

std::vector<double> Readout::term_values(std::span<const PauliTerm> terms, std::size_t rows,
                                         const kernels::Poll& poll) const {
  std::vector<std::span<const PauliTerm>> lists;
  for (const PauliTerm& term : terms) lists.emplace_back(&term, 1);
  std::vector<double> values(rows * terms.size());
  kernels::Calculator host;
  add_up(lists, rows, host, values.data(), poll);
  return values;
}

void Readout::expectations(std::span<const Observable> observables, std::size_t rows,
                           kernels::Calculator& calculator, double* out,
                           const kernels::Poll& poll) const {
  std::vector<std::span<const PauliTerm>> lists;
  for (const Observable& observable : observables) lists.emplace_back(observable.terms());
  add_up(lists, rows, calculator, out, poll);
}

std::vector<double> Readout::expectations(std::span<const Observable> observables, std::size_t rows,
                                          const kernels::Poll& poll) const {
  std::vector<double> values(rows * observables.size());
  kernels::Calculator host;
  expectations(observables, rows, host, values.data(), poll);
  return values;
}

}  // namespace qstride
