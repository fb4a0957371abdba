// The slow reference for circuits with measurements, resets, channels and control flow.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "circuits/circuit.h"

namespace qstride::test {

// By bit string, with bit 0 on the right.
using Distribution = std::map<std::string, double>;

// The probabilities of the classical bits, or of all qubits if no op writes a classical bit.
// Follows every branch, final measurements too, until its probability falls below `cutoff`. Throws
// std::runtime_error if one branch runs a million ops more than the circuit has.
Distribution reference_distribution(const Circuit& circuit, const Parameters& values = {},
                                    double cutoff = 1e-13);

// Row by row, before the final measurements: the sum over every branch.
std::vector<Complex> reference_density_matrix(const Circuit& circuit);

// Half the sum of the differences: from 0 to 1.
double total_variation(const Distribution& a, const Distribution& b);

// Holds every kind of op but for parameters, and ends by measuring some qubits. Its loops end. At
// most about 2^`max_splits` branches come before those last measurements.
Circuit random_dynamic_circuit(int num_qubits, int num_clbits, int num_ops, std::uint32_t seed,
                               int max_splits = 8);

}  // namespace qstride::test
