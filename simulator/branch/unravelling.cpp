#include "simulator/branch/unravelling.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace qstride::branch {
namespace {

// As a share of a probability.
constexpr double kRounding = 1e-14;

// No wait for an event is longer, since a uniform number has 53 bits.
constexpr double kCertainHazard = 40;

std::vector<Complex> effect_of(std::span<const Complex> k, std::size_t size) {
  std::vector<Complex> effect(k.size());
  for (std::size_t i = 0; i < k.size(); ++i) {
    if (k[i] == 0.0) continue;
    for (std::size_t column = 0; column < size; ++column) {
      effect[i % size * size + column] += std::conj(k[i]) * k[i - i % size + column];
    }
  }
  return effect;
}

// Gershgorin's discs bound the eigenvalues, and exactly so where the effect is diagonal.
Unravelling::Operator bounded(std::span<const Complex> k, std::span<const Complex> effect,
                              std::size_t size) {
  Unravelling::Operator result;
  result.floor = 1;
  for (std::size_t row = 0; row < size; ++row) {
    double sum = 0;
    for (const Complex entry : effect.subspan(row * size, size)) sum += std::abs(entry);
    result.floor = std::clamp(2 * effect[row * (size + 1)].real() - sum, 0.0, result.floor);
    result.ceiling = std::clamp(sum, result.ceiling, 1.0);
  }
  result.unitary = result.floor >= result.ceiling * (1 - kRounding);
  result.identity = result.unitary;
  for (std::size_t i = 0; i < k.size(); ++i) {
    result.matrix.push_back(k[i] / std::sqrt(result.ceiling));
    const Complex alike = i % (size + 1) == 0 ? result.matrix[0] : 0;
    result.identity &= std::abs(result.matrix[i] - alike) < kRounding;
  }
  return result;
}

// The share of a Pauli string in a Hermitian matrix.
double share_of(PauliMasks pauli, std::span<const Complex> matrix, std::size_t size) {
  Complex trace = 0;
  for (std::size_t row = 0; row < size; ++row) {
    const Complex entry = matrix[row * size + (row ^ pauli.x)];
    trace += std::popcount(row & pauli.z) % 2 == 0 ? entry : -entry;
  }
  for (int ys = std::popcount(pauli.x & pauli.z); ys > 0; --ys) trace *= Complex(0, 1);
  return trace.real() / static_cast<double>(size);
}

}  // namespace

Unravelling::Unravelling(const KrausChannel& channel) {
  const std::size_t size = std::size_t{1} << channel.num_qubits();
  KrausSet effects;
  double sum = 0;
  for (const std::vector<Complex>& k : channel.form().kraus) {
    operators_.push_back(bounded(k, effects.emplace_back(effect_of(k, size)), size));
    if (operators_.size() > 1) ends_.push_back(sum += operators_.back().floor);
  }
  if (!std::ranges::all_of(operators_, &Operator::unitary)) {
    doubt_ = std::max(1 - operators_[0].floor - sum, 0.0);
    ends_.push_back(sum += doubt_);
    find_strings(effects, channel.num_qubits());
  }
  hazard_ = sum < 1 ? std::min(-std::log1p(-sum), kCertainHazard) : kCertainHazard;
}

void Unravelling::find_strings(const KrausSet& effects, int qubits) {
  const std::uint32_t size = 1U << qubits;
  std::vector<double> shares(effects.size());
  for (std::uint32_t i = 0; i < size * size; ++i) {
    const PauliMasks pauli{i / size, i % size};
    bool needed = false;
    for (std::size_t k = 0; k < effects.size(); ++k) {
      shares[k] = share_of(pauli, effects[k], size);
      needed |= std::abs(shares[k]) > kRounding * operators_[k].ceiling;
    }
    if (!needed) continue;
    strings_.push_back(pauli);
    for (std::size_t k = 0; k < effects.size(); ++k) operators_[k].effect.push_back(shares[k]);
  }
}

std::size_t Unravelling::outcome(double uniform) const {
  const auto end = std::upper_bound(ends_.begin(), ends_.end() - 1, uniform * ends_.back());
  const std::size_t found = end - ends_.begin() + 1;
  return found < operators_.size() ? found : kInDoubt;
}

std::vector<PauliTerm> Unravelling::strings(std::span<const int> qubits) const {
  std::vector<PauliTerm> terms(strings_.size());
  for (std::size_t t = 0; t < terms.size(); ++t) {
    for (std::size_t i = 0; i < qubits.size(); ++i) {
      const std::uint32_t letter = (strings_[t].x >> i & 1) + 2 * (strings_[t].z >> i & 1);
      if (letter != 0) terms[t].factors.push_back({qubits[i], "IXZY"[letter]});
    }
    std::ranges::sort(terms[t].factors, {}, &PauliFactor::qubit);
  }
  return terms;
}

std::vector<double> Unravelling::weights(std::span<const double> values) const {
  std::vector<double> result;
  result.reserve(operators_.size());
  for (const Operator& op : operators_) {
    result.push_back(std::inner_product(op.effect.begin(), op.effect.end(), values.begin(), 0.0));
  }
  return result;
}

std::size_t Unravelling::decide(std::span<const double> weights, double uniform) const {
  const double norm = std::accumulate(weights.begin(), weights.end(), 0.0);
  double rest = uniform * doubt_ * norm;
  for (std::size_t k = 1; k < weights.size(); ++k) {
    rest -= std::max(weights[k] - operators_[k].floor * norm, 0.0);
    if (rest < 0) return k;
  }
  // Rounding alone must not pick an operator that leaves nothing.
  return weights[0] > kRounding * norm ? 0 : std::ranges::max_element(weights) - weights.begin();
}

}  // namespace qstride::branch
