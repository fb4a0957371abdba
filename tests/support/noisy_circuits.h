// Seeded random circuits with channels, and their exact expectation values.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "circuits/circuit.h"
#include "gates/pauli.h"

namespace qstride::test {

// After each gate comes a channel of any kind on one to three qubits, which errs with a probability
// of up to about `strength`.
Circuit circuit_with_channels(int num_qubits, int num_gates, std::uint32_t seed, double strength);

// X, Y and Z on each qubit, and on each two neighbours.
std::vector<Observable> local_paulis(int num_qubits);

// Of a circuit of gates and channels, from its density matrix.
std::vector<double> exact_expectations(const Circuit& circuit,
                                       std::span<const Observable> observables);

}  // namespace qstride::test
