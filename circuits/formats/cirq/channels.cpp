// Cirq's channels and waits in terms of ours.
#include <cmath>
#include <map>

#include "circuits/formats/cirq/gates.h"
#include "gates/spelling.h"

namespace qstride::formats::cirq {
namespace {

std::vector<Complex> weighted(const Json& probability, std::vector<Complex> matrix) {
  if (probability.number() < -1e-12) probability.fail("a probability must not be negative");
  for (Complex& entry : matrix) entry *= std::sqrt(std::abs(probability.number()));
  return matrix;
}

// The first letter is the most significant.
std::vector<Complex> pauli_matrix(const std::string& letters) {
  const std::size_t size = std::size_t{1} << letters.size();
  std::vector<Complex> matrix(size * size);
  for (std::size_t column = 0; column < size; ++column) {
    std::size_t row = column;
    Complex entry = 1;
    std::size_t bit = size;
    for (const char letter : letters) {
      bit /= 2;
      if (letter == 'X' || letter == 'Y') row ^= bit;
      if (letter == 'Y') entry *= Complex{0, 1};
      if ((letter == 'Y' || letter == 'Z') && (column & bit) != 0) entry = -entry;
    }
    matrix[row * size + column] = entry;
  }
  return matrix;
}

KrausSet pauli_mixture(const Json& weights, std::size_t width) {
  if (width > kMaxChannelQubits) {
    weights.fail("a channel is beyond the limit of " + count_of(kMaxChannelQubits, "qubit"));
  }
  KrausSet set;
  for (const Json& weight : weights.members()) {
    if (weight.key().size() != width ||
        weight.key().find_first_not_of("IXYZ") != std::string::npos) {
      weight.fail(quote(weight.key()) + " must have one of I, X, Y and Z for each qubit");
    }
    set.push_back(weighted(weight, pauli_matrix(weight.key())));
  }
  return set;
}

KrausSet generalized_damping(const Json& gate) {
  const double p = gate["p"].number();
  const double gamma = gate["gamma"].number();
  if (p < 0 || p > 1 || gamma < 0 || gamma > 1) gate.fail("p and gamma must be from 0 to 1");
  return {{std::sqrt(p), 0, 0, std::sqrt(p * (1 - gamma))},
          {0, std::sqrt(p * gamma), 0, 0},
          {std::sqrt((1 - p) * (1 - gamma)), 0, 0, std::sqrt(1 - p)},
          {0, 0, std::sqrt((1 - p) * gamma), 0}};
}

}  // namespace

DelayOp delay_of(const Json& gate, const std::vector<int>& qubits) {
  const Json* duration = gate.find("duration");
  const Json* picos =
      duration != nullptr && duration->is(Json::Type::kObject) ? duration->find("picos") : nullptr;
  if (picos == nullptr || !picos->is(Json::Type::kNumber) || picos->number() < 0) return {qubits};
  return {qubits, picos->number(), DelayOp::Unit::kPs};
}

ChannelSpec channel_of(const Json& gate, const std::vector<int>& qubits) {
  static const std::map<std::string_view, std::pair<const char*, const char*>> plain{
      {"BitFlipChannel", {"bit_flip", "p"}},
      {"PhaseFlipChannel", {"phase_flip", "p"}},
      {"AmplitudeDampingChannel", {"amplitude_damping", "gamma"}},
      {"PhaseDampingChannel", {"phase_damping", "gamma"}}};
  const std::string_view type = type_of(gate);
  if (const auto row = plain.find(type); row != plain.end()) {
    return ChannelSpec{row->second.first, qubits, {gate[row->second.second].number()}};
  }
  if (type == "DepolarizingChannel") {  // Cirq's p leaves the identity out.
    const double identity = std::pow(0.25, qubits.size());
    return ChannelSpec{"depolarizing", qubits, {gate["p"].number() / (1 - identity)}};
  }
  if (const Json* key = gate.find("_key")) {
    key->fail("a channel that records its outcome under a key is not supported");
  }
  ChannelSpec spec{"kraus", {qubits.rbegin(), qubits.rend()}};
  if (type == "AsymmetricDepolarizingChannel" && gate.find("p_x") != nullptr) {
    spec.gate = "pauli_channel";
    spec.params = {gate["p_x"].number(), gate["p_y"].number(), gate["p_z"].number()};
  } else if (type == "AsymmetricDepolarizingChannel") {
    spec.matrices = pauli_mixture(gate["error_probabilities"], qubits.size());
  } else if (type == "GeneralizedAmplitudeDampingChannel") {
    spec.matrices = generalized_damping(gate);
  } else if (type == "KrausChannel") {
    for (const Json& rows : gate["_kraus_ops"].list()) spec.matrices.push_back(matrix_of(rows));
  } else if (type == "MixedUnitaryChannel") {
    for (const Json& pair : gate["_mixture"].list()) {
      spec.matrices.push_back(weighted(pair.list(2)[0], matrix_of(pair.list(2)[1])));
    }
  } else {
    refuse_type(gate, "channel");
  }
  return spec;
}

}  // namespace qstride::formats::cirq
