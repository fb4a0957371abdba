#include "gates/channels.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <sstream>
#include <utility>

#include "gates/errors.h"
#include "gates/spelling.h"
#include "gates/unitary.h"

namespace qstride {
namespace {

using Arguments = const ChannelArguments&;

// Leaves room for the rounding of a sum or quotient that is meant to lie on the limit.
void check_range(std::string_view name, double value, double most) {
  if (value >= 0 && value <= most * (1 + 1e-12)) return;
  std::ostringstream text;
  text << name << " is " << value << ", but must be from 0 to " << most;
  throw InputError(text.str());
}

void check_probability(ChannelArguments& a) { check_range("the probability", a.params[0], 1); }

void check_depolarizing(ChannelArguments& a) {
  const double paulis = 1 << (2 * a.num_qubits);
  check_range("p", a.params[0], paulis / (paulis - 1));
}

double total(Arguments a) { return std::accumulate(a.params.begin(), a.params.end(), 0.0); }

void check_probabilities(ChannelArguments& a) {
  for (const double each : a.params) check_range("a probability", each, 1);
  check_range("the sum of the probabilities", total(a), 1);
}

void check_pauli(ChannelArguments& a) {
  for (const double each : a.params) check_range("a probability", each, 1);
  check_range("px + py + pz", total(a), 1);
}

void check_pauli_error(ChannelArguments& a) {
  if (a.paulis.empty() || a.paulis.size() != a.params.size()) {
    throw InputError("has " + count_of(a.paulis.size(), "Pauli string") + " and " +
                     count_of(a.params.size(), "parameter") +
                     R"(; give "paulis" at least one, and "params" the probability of each)");
  }
  for (std::string& pauli : a.paulis) {
    if (std::ssize(pauli) != a.num_qubits ||
        pauli.find_first_not_of("IXYZixyz") != std::string::npos) {
      throw InputError("the Pauli string " + quote(pauli) + " must have " +
                       count_of(a.num_qubits, "letter") + ": I, X, Y or Z for each qubit");
    }
    for (char& letter : pauli) letter = static_cast<char>(letter & ~0x20);
  }
  check_probabilities(a);
}

void check_relaxation(ChannelArguments& a) {
  const std::vector<double>& p = a.params;
  if (p[0] <= 0 || p[1] <= 0) throw InputError("t1 and t2 must be above 0");
  check_range("t2, which cannot exceed 2 t1,", p[1], 2 * p[0]);
  if (p[2] < 0) throw InputError("the time must not be negative");
}

void check_matrix_sizes(Arguments a) {
  const std::size_t wanted = std::size_t{1} << (2 * a.num_qubits);
  for (const auto& matrix : a.matrices) {
    if (matrix.size() == wanted) continue;
    throw InputError("on " + count_of(a.num_qubits, "qubit") + ", each matrix must hold " +
                     count_of(wanted, "number") + ", but one holds " +
                     std::to_string(matrix.size()));
  }
}

void check_coherent(ChannelArguments& a) {
  if (a.matrices.size() != 1) throw InputError(R"(takes one unitary in "matrix")");
  check_matrix_sizes(a);
  make_unitary(a.matrices[0]);
}

void check_kraus(ChannelArguments& a) {
  if (a.matrices.empty()) throw InputError(R"(takes at least 1 matrix in "matrices")");
  check_matrix_sizes(a);
  make_complete(a.matrices);
}

// weights[x + (z << qubits)] is the probability of the Pauli string with those X and Z masks. The
// identity also takes what they leave.
KrausSet pauli_mixture(std::vector<double> weights, int qubits) {
  weights[0] = 1 - std::accumulate(weights.begin() + 1, weights.end(), 0.0);
  const std::size_t size = std::size_t{1} << qubits;
  KrausSet set;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (weights[i] <= 0) continue;
    const std::size_t x = i % size;
    auto& matrix = set.emplace_back(size * size);
    for (std::size_t column = 0; column < size; ++column) {
      matrix[(column ^ x) * size + column] =
          std::sqrt(weights[i]) * pauli_entry(x, i / size, column);
    }
  }
  return set;
}

double root(double probability) { return std::sqrt(std::max(probability, 0.0)); }

// State 1 decays with probability `lost`, and coherences are multiplied by sqrt(`kept`).
KrausSet damping(double lost, double kept, double dephased) {
  return {{1, 0, 0, root(kept)}, {0, root(lost), 0, 0}, {0, 0, 0, root(dephased)}};
}

KrausSet depolarizing(Arguments a) {
  const int paulis = 1 << (2 * a.num_qubits);
  return pauli_mixture(std::vector(paulis, a.params[0] / paulis), a.num_qubits);
}

KrausSet bit_flip(Arguments a) { return pauli_mixture({0, a.params[0]}, 1); }
KrausSet phase_flip(Arguments a) { return pauli_mixture({0, 0, a.params[0]}, 1); }
KrausSet amplitude_damping(Arguments a) { return damping(a.params[0], 1 - a.params[0], 0); }
KrausSet phase_damping(Arguments a) { return damping(0, 1 - a.params[0], a.params[0]); }
KrausSet as_given(Arguments a) { return a.matrices; }

KrausSet pauli_channel(Arguments a) {
  return pauli_mixture({0, a.params[0], a.params[2], a.params[1]}, 1);
}

KrausSet pauli_error(Arguments a) {
  std::vector<double> weights(std::size_t{1} << (2 * a.num_qubits));
  for (std::size_t term = 0; term < a.paulis.size(); ++term) {
    std::size_t index = 0;
    for (int i = 0; i < a.num_qubits; ++i) {
      const char letter = a.paulis[term][i];
      if (letter == 'X' || letter == 'Y') index |= std::size_t{1} << i;
      if (letter == 'Z' || letter == 'Y') index |= std::size_t{1} << (i + a.num_qubits);
    }
    weights[index] += a.params[term];
  }
  return pauli_mixture(std::move(weights), a.num_qubits);
}

KrausSet thermal_relaxation(Arguments a) {
  const std::vector<double>& p = a.params;
  const double survives = std::exp(-p[2] / p[0]);
  const double dephasing = std::max(p[2] * (2 / p[1] - 1 / p[0]), 0.0);
  return damping(-std::expm1(-p[2] / p[0]), std::exp(-2 * (p[2] / p[1])),
                 -survives * std::expm1(-dephasing));
}

KrausSet reset_error(Arguments a) {
  const double kept = root(1 - total(a));
  const double zero = root(a.params[0]);
  const double one = root(a.params[1]);
  return {{kept, 0, 0, kept}, {zero, 0, 0, 0}, {0, zero, 0, 0}, {0, 0, one, 0}, {0, 0, 0, one}};
}

}  // namespace

Complex pauli_entry(std::size_t x, std::size_t z, std::size_t column) {
  constexpr std::array<Complex, 4> kPowersOfI{{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}};
  return kPowersOfI[(std::popcount(x & z) + 2 * std::popcount(column & z)) % 4];
}

std::span<const ChannelType> channel_table() {
  using enum ChannelType::Payload;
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
    {"reset_error", 1, {"p0", "p1"}, check_probabilities, reset_error,
     "Resets to state 0 with probability p0, and to state 1 with p1"},
    {"pauli_error", kMaxChannelQubits, {}, check_pauli_error, pauli_error,
     "Each string of `paulis` with its probability in `params`, and otherwise nothing", kPaulis},
    {"coherent_error", kMaxChannelQubits, {}, check_coherent, as_given,
     "A unitary, given in `matrix`", kMatrix},
    {"kraus", kMaxChannelQubits, {}, check_kraus, as_given,
     "Any channel, given in `matrices`", kMatrices},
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
