// Seeded random gates and circuits over the whole gate table.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "circuits/circuit.h"
#include "circuits/python_random.h"

namespace qstride::test {

using Rng = PythonRandom;

// From 0 to count - 1.
int below(int count, Rng& rng);

// A dense unitary with no structure, row by row.
std::vector<Complex> random_unitary(int qubits, Rng& rng);

// The gate's own width, or `free_width` if it takes any.
int width_of(const Gate& gate, int free_width);

// Random angles and payload for `gate` on `qubits`.
GateSpec random_arguments(const Gate& gate, std::vector<int> qubits, Rng& rng);

// What a random circuit is drawn from.
struct Mix {
  std::vector<std::string_view> gates{};  // A name may repeat, for weight. Empty means all.
  double control_chance = 0.25;           // Of one more control, open or closed.
  int max_width = 4;                      // Of `unitary` and `diagonal`.
  std::vector<int> qubits{};              // Those that gates may touch. Empty means all.
};

Circuit random_circuit(int num_qubits, int num_gates, std::uint32_t seed, const Mix& mix = {});

// From |0...0>, an entangled state with no zero amplitude and no symmetry between qubits.
Circuit entangler(int num_qubits, std::uint32_t seed = 1);

// Appends the gates of `part`, with its qubit q on places[q], or on q if `places` is empty.
void append_gates(Circuit& circuit, const Circuit& part, const std::vector<int>& places = {});

// Undoes the circuit's gates.
Circuit inverse(const Circuit& circuit);

}  // namespace qstride::test
