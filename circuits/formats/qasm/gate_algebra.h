// Inverses and powers of sequences of table gates.
#pragma once

#include <span>
#include <vector>

#include "circuits/circuit.h"

namespace qstride::qasm {

struct AppliedGate {
  const Gate* gate;
  GateSpec spec;  // Without its name and its angles.
  std::vector<Expression> angles{};
};

// A gate stays a row of the table wherever the table has its inverse.
void invert(std::vector<AppliedGate>& gates);

// One gate for the product of `gates`, which act within `qubits`, raised to each exponent in turn.
// Throws InputError if an angle is not a finite constant.
AppliedGate raise(std::span<const AppliedGate> gates, std::span<const int> qubits,
                  std::span<const double> exponents);

}  // namespace qstride::qasm
