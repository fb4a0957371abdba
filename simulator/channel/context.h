// The log-determinant test for context dependence, of Veitia and van Enk. If a gate is the same
// channel each time, ln |det P_m| is linear in the number m of its repeats, whatever the errors of
// preparation and readout.
#pragma once

#include <optional>
#include <string_view>

#include "simulator/channel/array.h"

namespace qstride::channel {

struct ContextData {
  ArrayView<double> repeats;  // (M)
  // (M, n, n): entry (e, s) is the probability of the effect e for the input s, or how often it was
  // seen. n is 4^k for k qubits.
  ArrayView<double> outcomes;
  bool counted = false;
  // One number, or one for each entry. Without any, the probabilities are good to 1e-10.
  std::optional<ArrayView<double>> shots{};
};

struct ContextTest {
  enum class Verdict { kConsistent, kContextDependent, kUndecided };

  Array<double> log_abs;     // ln |det P_m|.
  Array<double> deviations;  // Their standard deviations; inf where P_m is singular.
  Array<bool> used;          // Whether a point is far enough from singular for its bar to hold.

  // The weighted straight line through the points used. Its slope is the gate's ln |det S|. NaN
  // without two different m.
  double slope;
  double slope_deviation;
  double intercept;

  double chi_squared;
  std::int64_t degrees_of_freedom;
  double p_value;  // NaN, and the verdict is kUndecided, if there is no degree of freedom.
  Verdict verdict;
};

std::string_view to_string(ContextTest::Verdict verdict);

// `significance` is the chance of a false alarm. Throws InputError.
ContextTest context_test(const ContextData& data, double significance = 0.01);

}  // namespace qstride::channel
