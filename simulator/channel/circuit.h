// A whole circuit as a channel: its superoperator if it is narrow, its determinant at any width.
// Both leave out final measurements and readout errors. A reset, or an earlier measurement whose
// outcome is ignored, is a channel. Control flow is refused, with InputError.
#pragma once

#include <optional>
#include <string>

#include "circuits/circuit.h"
#include "simulator/channel/channel.h"
#include "simulator/options.h"

namespace qstride::channel {

// Parameters take their default values.
Channel from_circuit(const Circuit& circuit, const Progress& progress = {});

struct CircuitDeterminant {
  int num_qubits = 0;
  double sign = 1;  // 0 if an op is singular.
  // The sum over the channels, on k of the n qubits, of 4^(n - k) ln |det|. From about 512 qubits
  // on it may overflow to -inf.
  double log_abs = 0;
  double mean_log_abs = 0;          // log_abs / 4^n, which never overflows.
  double regular_mean_log_abs = 0;  // The same without the singular ops.
  double unitarity = 1;
  double condition = 1;  // That of the worst channel.
  std::size_t channels = 0;
  std::size_t distinct_channels = 0;
  std::optional<std::string> singular_op;  // The place and the name of the first.
};

// Factors each distinct channel once, in one batch for each width.
CircuitDeterminant circuit_slogdet(const Circuit& circuit);

}  // namespace qstride::channel
