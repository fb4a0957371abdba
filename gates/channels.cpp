#include "gates/channels.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <sstream>

#include "gates/errors.h"
#include "gates/spelling.h"

namespace qstride {
namespace {

using Params = std::span<const double>;

// Leaves room for the rounding of a sum or quotient that is meant to lie on the limit.
void check_range(std::string_view name, double value, double most) {
  if (value >= 0 && value <= most * (1 + 1e-12)) return;
  std::ostringstream text;
  text << name << " is " << value << ", but must be from 0 to " << most;
  throw InputError(text.str());
}

void check_probability(Params p, int /*qubits*/) { check_range("the probability", p[0], 1); }

void check_depolarizing(Params p, int qubits) {
  const double paulis = 1 << (2 * qubits);
  check_range("p", p[0], paulis / (paulis - 1));
}

void check_pauli(Params p, int /*qubits*/) {
  for (const double each : p) check_range("a probability", each, 1);
  check_range("px + py + pz", p[0] + p[1] + p[2], 1);
}

void check_relaxation(Params p, int /*qubits*/) {
  if (p[0] <= 0 || p[1] <= 0) throw InputError("t1 and t2 must be above 0");
  check_range("t2, which cannot exceed 2 t1,", p[1], 2 * p[0]);
  if (p[2] < 0) throw InputError("the time must not be negative");
}

// weights[x + (z << qubits)] is the probability of the Pauli string with those X and Z masks.
KrausSet pauli_mixture(const std::vector<double>& weights, int qubits) {
  const std::size_t size = std::size_t{1} << qubits;
  KrausSet set;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (weights[i] <= 0) continue;
    const std::size_t x = i % size;
    const std::size_t z = i / size;
    Complex factor = std::sqrt(weights[i]);
    for (int y = std::popcount(x & z); y > 0; --y) factor *= Complex{0, 1};
    auto& matrix = set.emplace_back(size * size);
    for (std::size_t column = 0; column < size; ++column) {
      matrix[(column ^ x) * size + column] = std::popcount(column & z) % 2 == 0 ? factor : -factor;
    }
  }
  return set;
}

// State 1 decays with probability `lost`, and coherences are multiplied by sqrt(`kept`).
KrausSet damping(double lost, double kept, double dephased) {
  KrausSet set{{1, 0, 0, std::sqrt(std::max(kept, 0.0))}};
  if (lost > 0) set.push_back({0, std::sqrt(lost), 0, 0});
  if (dephased > 0) set.push_back({0, 0, 0, std::sqrt(dephased)});
  return set;
}

KrausSet depolarizing(Params p, int qubits) {
  const int paulis = 1 << (2 * qubits);
  std::vector<double> weights(paulis, p[0] / paulis);
  weights[0] += 1 - p[0];
  return pauli_mixture(weights, qubits);
}

KrausSet bit_flip(Params p, int /*qubits*/) { return pauli_mixture({1 - p[0], p[0]}, 1); }
KrausSet phase_flip(Params p, int /*qubits*/) { return pauli_mixture({1 - p[0], 0, p[0]}, 1); }
KrausSet amplitude_damping(Params p, int /*qubits*/) { return damping(p[0], 1 - p[0], 0); }
KrausSet phase_damping(Params p, int /*qubits*/) { return damping(0, 1 - p[0], p[0]); }

KrausSet pauli_channel(Params p, int /*qubits*/) {
  return pauli_mixture({1 - p[0] - p[1] - p[2], p[0], p[2], p[1]}, 1);
}

KrausSet thermal_relaxation(Params p, int /*qubits*/) {
  const double kept = std::exp(-2 * (p[2] / p[1]));
  return damping(-std::expm1(-p[2] / p[0]), kept, std::exp(-p[2] / p[0]) - kept);
}

}  // namespace

std::span<const ChannelType> channel_table() {
  // clang-format off
  static const std::vector<ChannelType> table{
    {"depolarizing", kMaxChannelQubits, {"p"}, check_depolarizing, depolarizing,
     "(1 - p) rho + p I / 2^k, on k qubits"},
    {"bit_flip", 1, {"p"}, check_probability, bit_flip, "X with probability p"},
    {"phase_flip", 1, {"p"}, check_probability, phase_flip, "Z with probability p"},
    {"amplitude_damping", 1, {"gamma"}, check_probability, amplitude_damping,
     "State 1 decays to 0 with probability gamma"},
    {"phase_damping", 1, {"gamma"}, check_probability, phase_damping,
     "Multiplies coherences by sqrt(1 - gamma)"},
    {"pauli_channel", 1, {"px", "py", "pz"}, check_pauli, pauli_channel,
     "X, Y or Z, with these probabilities"},
    {"thermal_relaxation", 1, {"t1", "t2", "time"}, check_relaxation, thermal_relaxation,
     "State 1 survives with exp(-time / t1), and coherences with exp(-time / t2)"},
    {"kraus", kMaxChannelQubits, {}, nullptr, nullptr, "Any channel, given in `matrices`"},
  };
  // clang-format on
  return table;
}

const ChannelType* find_channel(std::string_view name) {
  const auto table = channel_table();
  const auto found = std::ranges::find(table, lower_case(name), &ChannelType::name);
  return found == table.end() ? nullptr : &*found;
}

}  // namespace qstride
