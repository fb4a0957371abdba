// Variances of observables, from the means of others. So they need nothing more of an engine.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "gates/pauli.h"

namespace qstride {

// The square of a sum of T Pauli strings has up to T^2 / 2.
inline constexpr std::size_t kMaxVarianceTerms = 4096;

class Variances {
 public:
  // Throws InputError for an observable with too many terms.
  explicit Variances(std::span<const Observable> observables, bool with_errors = false);

  // The observables whose means it needs.
  const std::vector<Observable>& moments() const { return moments_; }

  // One of each for each observable. Without `with_errors`, the errors are 0.
  struct Estimates {
    std::vector<double> values;
    std::vector<double> errors;
  };

  // From the means of moments(), and their standard errors, of which exact means need none.
  Estimates from(std::span<const double> means, std::span<const double> errors = {}) const;

 private:
  bool with_errors_;
  std::vector<double> scales_;
  std::vector<Observable> moments_;
};

}  // namespace qstride
