// Undoes readout errors in counts. The errors act on separate blocks of bits, so no matrix of all
// the bits is ever built.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "circuits/noise/model.h"
#include "gates/pauli.h"
#include "simulator/channel/array.h"
#include "simulator/options.h"

namespace qstride::channel {

// Bit strings, with bit 0 on the right, and a number for each.
using Histogram = std::vector<std::pair<std::string, double>>;

// Up to here, all outcomes are given unless some are named.
inline constexpr int kMaxListedBits = 16;

// Of the table look-ups, one for each 8 bits of each pair of a wanted and a counted string.
inline constexpr double kMaxMitigationWork = 1e12;

struct Estimate {
  double value;
  double standard_error;  // The counts are taken as numbers of shots.
};

// Calls throw InputError.
class Mitigator {
 public:
  // Errors that share a bit must have the same bits, and apply in order.
  Mitigator(int num_bits, const std::vector<ReadoutErrorOp>& errors);

  // For counts whose bit i was read from qubits[i].
  static Mitigator of_model(const NoiseModel& model, const std::vector<int>& qubits);

  // For the counts of a circuit whose readout errors stand inline.
  static Mitigator of_circuit(const Circuit& circuit);

  int num_bits() const { return num_bits_; }
  const std::vector<ReadoutErrorOp>& errors() const { return errors_; }

  // Of the matrix of all n bits. The logarithm may overflow to -inf from about 1024 bits on; its
  // mean, over 2^n, does not.
  double sign() const { return sign_; }
  double log_abs() const;
  double mean_log_abs() const { return mean_log_abs_; }

  // The exact inverse, applied to the shares of the counts: unbiased, and so perhaps negative. By
  // default at all outcomes or, beyond kMaxListedBits, at those that were counted.
  Histogram probabilities(const Histogram& counts,
                          std::optional<std::vector<std::string>> outcomes = {},
                          const Progress& progress = {}) const;

  // Of a sum of strings of Z, on bits of the counts.
  Estimate expectation(const Histogram& counts, const Observable& observable) const;

 private:
  struct Block {
    std::vector<int> bits;
    // Entry (recorded, true): what one recorded value adds to the true one. Empty if singular.
    std::vector<double> inverse;
  };

  void check_string(const std::string& bits) const;
  double total_of(const Histogram& counts) const;  // Checks them, and that all blocks invert.
  std::vector<double> all_values(const Histogram& counts) const;
  std::vector<double> some_values(const Histogram& counts, const std::vector<std::string>& outcomes,
                                  const Progress& progress) const;

  int num_bits_;
  std::vector<ReadoutErrorOp> errors_;
  std::vector<Block> blocks_;  // They cover each bit once.
  double sign_ = 1;
  double mean_log_abs_ = 0;
};

}  // namespace qstride::channel
