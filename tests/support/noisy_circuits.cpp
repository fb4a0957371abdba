#include "tests/support/noisy_circuits.h"

#include <cmath>
#include <string>

#include "tests/support/random_circuits.h"
#include "tests/support/reference.h"

namespace qstride::test {
namespace {

// A random unitary, and between two more a measurement that fires with some probability.
KrausSet weak_measurement(int qubits, double strength, Rng& rng) {
  const std::size_t size = std::size_t{1} << qubits;
  const std::vector<Complex> basis = random_unitary(qubits, rng);
  const std::vector<Complex> kick = random_unitary(qubits, rng);
  KrausSet set(2, std::vector<Complex>(size * size));
  for (std::size_t k = 0; k < size; ++k) {
    const double fires = strength * rng.uniform();
    for (std::size_t i = 0; i < size * size; ++i) {
      const Complex entry = basis[k * size + i % size];
      set[0][i] += std::conj(basis[k * size + i / size]) * std::sqrt(1 - fires) * entry;
      set[1][i] += kick[i / size * size + k] * std::sqrt(fires) * entry;
    }
  }
  return set;
}

ChannelSpec any_channel(int num_qubits, double strength, Rng& rng) {
  std::vector<int> qubits = rng.permutation(num_qubits);
  qubits.resize(std::min(1 + below(3, rng), num_qubits));
  const double p = strength * rng.uniform();
  switch (below(7, rng)) {
    case 0:
      return {"depolarizing", qubits, {p}};
    case 1:
      return {"pauli_channel", {qubits[0]}, {p / 2, p / 3, p / 6}};
    case 2:
      return {"phase_damping", {qubits[0]}, {p}};
    case 3:
      return {"thermal_relaxation", {qubits[0]}, {1, 0.1 + 1.9 * rng.uniform(), p}};
    case 4:
      return {"kraus", qubits, {}, weak_measurement(static_cast<int>(qubits.size()), p, rng)};
    case 5:
      return {"reset_error", {qubits[0]}, {p / 2, p / 4}};
    default:
      return {"amplitude_damping", {qubits[0]}, {p}};
  }
}

// The matrix is a state of twice the qubits, with the row in the lower half.
void apply_on_both_sides(Action action, int num_qubits, Amplitudes& matrix) {
  apply_reference(action, matrix);
  for (int& target : action.targets) target += num_qubits;
  for (Control& control : action.controls) control.qubit += num_qubits;
  for (Complex& number : action.numbers) number = std::conj(number);
  apply_reference(action, matrix);
}

}  // namespace

Circuit circuit_with_channels(int num_qubits, int num_gates, std::uint32_t seed, double strength) {
  const Mix mix{.gates = {"h", "ry", "rz", "sx", "x", "cx", "cx", "cz", "ecr", "rzz", "unitary"},
                .control_chance = 0.05,
                .max_width = 2};
  Rng rng(seed);
  Circuit circuit(num_qubits);
  for (int gate = 0; gate < num_gates; ++gate) {
    append_gates(circuit, random_circuit(num_qubits, 1, below(1 << 30, rng), mix));
    circuit.channel(any_channel(num_qubits, strength, rng));
  }
  return circuit;
}

std::vector<Observable> local_paulis(int num_qubits) {
  std::vector<Observable> observables;
  for (int qubit = 0; qubit < num_qubits; ++qubit) {
    for (const char letter : {'X', 'Y', 'Z'}) {
      const std::string one = letter + std::to_string(qubit);
      observables.emplace_back(one);
      if (qubit > 0) observables.emplace_back(one + ' ' + letter + std::to_string(qubit - 1));
    }
  }
  return observables;
}

std::vector<double> exact_expectations(const Circuit& circuit,
                                       std::span<const Observable> observables) {
  const int n = circuit.num_qubits();
  Amplitudes matrix = reference_state(Circuit(2 * n));
  for (const Op& op : circuit.ops()) {
    Action action;
    if (const auto* gate = std::get_if<GateOp>(&op)) {
      describe(*gate, action);
      apply_on_both_sides(action, n, matrix);
      continue;
    }
    const auto& [channel, qubits] = std::get<ChannelOp>(op);
    action.targets = qubits;
    Amplitudes sum(matrix.size());
    for (const std::vector<Complex>& k : channel->type().make(channel->arguments())) {
      Amplitudes part = matrix;
      action.numbers = k;
      apply_on_both_sides(action, n, part);
      for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += part[i];
    }
    matrix = sum;
  }
  std::vector<double> values;
  for (const Observable& observable : observables) {
    double& value = values.emplace_back();
    for (const PauliTerm& term : observable.terms()) {
      Circuit pauli(2 * n);
      for (const PauliFactor& f : term.factors) pauli.append(std::string(1, f.letter), {f.qubit});
      Amplitudes product = matrix;
      apply_reference(pauli, product);
      for (std::size_t i = 0; i >> n == 0; ++i) value += term.weight * product[i << n | i].real();
    }
  }
  return values;
}

}  // namespace qstride::test
