#include "simulator/density/mixed_readout.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "kernels/pairing.h"

namespace qstride::density {

using kernels::bit;
using kernels::Index;

std::vector<double> MixedReadout::line(Index flipped) const {
  const schedule::QubitMap& map = state_.map;
  kernels::Vectors columns;
  Index origin = map.address_of(0);
  for (int wire = 0; wire < wires_.count(); ++wire) {
    columns.push_back(map.directions[Wires::ket(wire)] ^ map.directions[Wires::bra(wire)]);
    if ((flipped & bit(wire)) != 0) origin ^= map.directions[Wires::bra(wire)];
  }
  std::vector<double> sums(bit(columns.size()));
  const auto gather = [&]<class Real>(Real) {
    std::vector<std::complex<Real>> entries(sums.size());
    state_.backend->gather(map.live_bits, {origin, columns}, entries.data());
    std::ranges::transform(entries, sums.begin(), [](Complex z) { return z.real() + z.imag(); });
  };
  state_.engine.precision() == Precision::kSingle ? gather(0.0F) : gather(0.0);
  return sums;
}

std::vector<double> MixedReadout::diagonal() const {
  std::vector<double> entries = line(0);
  for (double& entry : entries) entry = std::max(0.0, entry);
  return entries;
}

double MixedReadout::trace() const {
  const std::vector<double> entries = line(0);
  return std::reduce(entries.begin(), entries.end());
}

// Entry (i, i ^ d) stands where a pure state has conj(psi[i ^ d]) psi[i]. Summed under a sign,
// either its real or its imaginary parts cancel, since the matrix is Hermitian.
std::vector<double> MixedReadout::expectations(std::span<const Observable> observables,
                                               const kernels::Poll& poll) const {
  struct Term {
    kernels::Parity sign;
    double weight;
    std::size_t observable;
  };
  schedule::QubitMap indices(wires_.count());
  indices.live_bits = wires_.count();
  std::map<Index, std::vector<Term>> by_direction;
  for (std::size_t i = 0; i < observables.size(); ++i) {
    for (const PauliTerm& term : observables[i].terms()) {
      if (const auto found = correlation_of(term, indices, wires_)) {
        by_direction[found->direction].push_back({found->sign, term.weight, i});
      }
    }
  }
  std::vector<double> values(observables.size());
  for (double done = 0; const auto& [direction, terms] : by_direction) {
    if (poll) poll(done++ / static_cast<double>(by_direction.size()));
    std::vector<double> sums = line(direction);
    kernels::walsh_hadamard(sums.data(), sums.size());
    for (const auto& [sign, weight, observable] : terms) {
      const double sum = weight * sums[sign & ~kernels::kNegated];
      values[observable] += kernels::value_at(sign, 0) ? -sum : sum;
    }
  }
  return values;
}

Statevector MixedReadout::outcomes(int threads) const {
  const std::vector<double> entries = diagonal();
  const double total = std::reduce(entries.begin(), entries.end());
  Statevector pure(Engine({.device = Device::kCpu, .threads = threads}, wires_.count(), 0));
  pure.map.live_bits = pure.map.size();
  const std::span amplitudes(static_cast<Complex*>(pure.row(0)), bit(pure.map.size()));
  std::ranges::fill(amplitudes, 0.0);
  std::ranges::transform(entries, amplitudes.begin(),
                         [&](double entry) { return std::sqrt(entry / total); });
  return pure;
}

}  // namespace qstride::density
