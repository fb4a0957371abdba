// Carries derivatives from the angles of gates back to the parameters, through their expressions.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "simulator/variational/angles.h"

namespace qstride::gradient {

class ChainRule {
 public:
  // Throws InputError for a name that is unknown or comes twice. The ansatz outlives it.
  ChainRule(const Ansatz& ansatz, std::span<const std::string> parameters);

  // For each symbol, whether it varies smoothly with one of those parameters.
  const std::vector<bool>& varying() const { return varying_; }

  // Takes the derivative by each symbol, which it overwrites, and gives that by each of the
  // parameters. Throws InputError if one is not finite.
  void pull_back(const ParameterRows& rows, std::size_t row, std::span<double> by_symbol,
                 std::span<double> by_parameter) const;

 private:
  const Ansatz& ansatz_;
  std::vector<std::size_t> parameters_;  // Their symbols.
  std::vector<bool> varying_;
};

// Whether an operator's value is other than constant between the places where it jumps.
bool is_smooth(Operator op);

}  // namespace qstride::gradient
