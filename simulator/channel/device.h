// The figures of every gate and readout error of a noise model.
#pragma once

#include <string>
#include <vector>

#include "circuits/noise/model.h"

namespace qstride::channel {

// Of all the errors that go with a gate, as one channel on its qubits. The gate itself is left out.
struct GateFigures {
  std::string gate;
  std::vector<int> qubits;  // None for a rule that holds anywhere.
  int num_qubits = 1;       // Where neither the rule nor the name tells, the least that fits.
  double sign = 1;
  double log_abs = 0;
  double condition = 1;
  double unitarity = 1;
  double process_fidelity = 1;
  double average_fidelity = 1;
};

// One for each name and list of qubits, in the order of the rules. Gates whose errors stand in the
// same places are one batch. Throws InputError if a gate has more than kMaxChannelQubits qubits.
std::vector<GateFigures> gate_figures(const NoiseModel& model);

// Of the matrix of all the readout rules for a list of qubits.
struct ReadoutFigures {
  std::vector<int> qubits;
  double sign = 1;
  double log_abs = 0;
};

// In the order of the lists.
std::vector<ReadoutFigures> readout_figures(const NoiseModel& model);

}  // namespace qstride::channel
