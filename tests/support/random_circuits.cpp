#include "tests/support/random_circuits.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>

namespace qstride::test {
namespace {

GateSpec inverse(const GateOp& op) {
  Action action;
  describe(op, action);
  GateSpec spec{.qubits = action.targets};
  for (const Control& control : action.controls) {
    spec.controls.push_back(control.qubit);
    spec.control_values.push_back(control.value ? 1 : 0);
  }
  if (action.kind == Action::Kind::kPauli) {
    spec.gate = "pauli_rot";
    spec.pauli = action.pauli;
    spec.params = {-action.angle};
  } else if (action.targets.empty()) {
    spec.gate = "gphase";
    spec.params = {-std::arg(action.numbers[0])};
  } else if (action.kind == Action::Kind::kDiagonal) {
    spec.gate = "diagonal";
    for (const Complex entry : action.numbers) spec.entries.push_back(std::conj(entry));
  } else {
    spec.gate = "unitary";
    const std::size_t size = std::size_t{1} << action.targets.size();
    for (std::size_t i = 0; i < size * size; ++i) {
      spec.matrix.push_back(std::conj(action.numbers[i % size * size + i / size]));
    }
  }
  return spec;
}

}  // namespace

int below(int count, Rng& rng) { return static_cast<int>(count * rng.uniform()); }

// Butterflies of random 2x2 rotations: every entry is filled in 4^k k steps, not 8^k.
std::vector<Complex> random_unitary(int qubits, Rng& rng) {
  const std::size_t size = std::size_t{1} << qubits;
  std::vector<Complex> matrix(size * size);
  for (std::size_t i = 0; i < size; ++i) matrix[i * size + i] = std::polar(1.0, rng.angle());
  for (std::size_t bit = 1; bit < size; bit *= 2) {
    for (std::size_t row = 0; row < size; ++row) {
      if ((row & bit) != 0) continue;
      const double turn = 0.4 + 0.8 * rng.uniform();
      const Complex a = std::polar(std::cos(turn), rng.angle());
      const Complex b = std::polar(std::sin(turn), rng.angle());
      for (std::size_t column = 0; column < size; ++column) {
        Complex& upper = matrix[row * size + column];
        Complex& lower = matrix[(row | bit) * size + column];
        const Complex mixed = a * upper + b * lower;
        lower = std::conj(a) * lower - std::conj(b) * upper;
        upper = mixed;
      }
    }
  }
  return matrix;
}

int width_of(const Gate& gate, int free_width) {
  return gate.payload == Gate::Payload::kNone ? gate.num_qubits() : free_width;
}

GateSpec random_arguments(const Gate& gate, std::vector<int> qubits, Rng& rng) {
  const int width = static_cast<int>(qubits.size());
  GateSpec spec{.gate = std::string(gate.name), .qubits = std::move(qubits)};
  for (std::size_t i = 0; i < gate.params.size(); ++i) spec.params.push_back(2 * rng.angle());
  switch (gate.payload) {
    case Gate::Payload::kNone:
      break;
    case Gate::Payload::kPauli:
      for (int i = 0; i < width; ++i) spec.pauli += "IXYZ"[below(4, rng)];
      break;
    case Gate::Payload::kMatrix:
      spec.matrix = random_unitary(width, rng);
      break;
    case Gate::Payload::kEntries:
      for (int i = 0; i < 1 << width; ++i) spec.entries.push_back(std::polar(1.0, rng.angle()));
      break;
  }
  return spec;
}

Circuit random_circuit(int num_qubits, int num_gates, std::uint32_t seed, const Mix& mix) {
  const int usable = mix.qubits.empty() ? num_qubits : static_cast<int>(mix.qubits.size());
  std::vector<const Gate*> choices;
  for (const std::string_view name : mix.gates) choices.push_back(&find_gate(name));
  if (mix.gates.empty()) {
    for (const Gate& gate : gate_table()) choices.push_back(&gate);
  }
  std::erase_if(choices, [&](const Gate* gate) { return width_of(*gate, 1) > usable; });

  Rng rng(seed);
  Circuit circuit(usable);
  for (int i = 0; i < num_gates; ++i) {
    const Gate& gate = *choices.at(below(static_cast<int>(choices.size()), rng));
    const int widest =
        gate.payload == Gate::Payload::kPauli ? usable : std::min(usable, mix.max_width);
    int used = width_of(gate, 1 + below(widest, rng));
    const std::vector<int> order = rng.permutation(usable);
    GateSpec spec = random_arguments(gate, {order.begin(), order.begin() + used}, rng);
    while (used < usable && rng.uniform() < mix.control_chance) {
      spec.controls.push_back(order[used++]);
      spec.control_values.push_back(below(2, rng));
    }
    circuit.append(spec);
  }
  Circuit placed(num_qubits);
  append_gates(placed, circuit, mix.qubits);
  return placed;
}

Circuit entangler(int num_qubits, std::uint32_t seed) {
  Rng rng(seed);
  Circuit circuit(num_qubits);
  for (int q = 0; q < num_qubits; ++q) {
    circuit.append("u", {q}, {1.1 + rng.uniform(), rng.angle(), rng.angle()});
    if (q > 0) circuit.append("crx", {q - 1, q}, {0.4 + 0.4 * rng.uniform()});
  }
  return circuit;
}

void append_gates(Circuit& circuit, const Circuit& part, const std::vector<int>& places) {
  for (const Op& op : part.ops()) {
    GateSpec spec = std::get<GateOp>(op).spec();
    if (!places.empty()) {
      for (int& qubit : spec.qubits) qubit = places.at(qubit);
      for (int& qubit : spec.controls) qubit = places.at(qubit);
    }
    circuit.append(spec);
  }
}

Circuit inverse(const Circuit& circuit) {
  Circuit undo(circuit.num_qubits());
  std::for_each(circuit.ops().rbegin(), circuit.ops().rend(),
                [&](const Op& op) { undo.append(inverse(std::get<GateOp>(op))); });
  return undo;
}

}  // namespace qstride::test
