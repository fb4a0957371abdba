// What to differentiate, and what comes of it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "simulator/options.h"

namespace qstride {

struct GradientOptions {
  // The parameters to differentiate by. Without a list, all of the ansatz's, in its order.
  std::optional<std::vector<std::string>> parameters{};

  // A weight for each row and observable, row after row. With them a row has one output, the
  // weighted sum of its observables, which gives a vector-Jacobian product.
  std::optional<std::span<const double>> cotangent{};
};

struct Gradient {
  enum class Rule { kAdjoint, kShift };

  Rule rule = Rule::kAdjoint;
  Device device = Device::kCpu;
  Method method = Method::kStatevector;
  std::uint64_t seed = 0;

  std::size_t rows = 0;
  std::size_t observables = 0;
  std::size_t outputs = 0;  // Of a row: its observables, or one with a cotangent.
  std::vector<std::string> parameters;

  std::vector<double> values;       // By row and observable.
  std::vector<double> derivatives;  // By row, output and parameter.

  // The standard error of each, which is 0 unless trajectories estimated it.
  std::vector<double> value_errors;
  std::vector<double> derivative_errors;

  std::vector<std::string> warnings;  // As those of a Result.

  std::size_t first_derivative(std::size_t row, std::size_t output) const {
    return (row * outputs + output) * parameters.size();
  }
};

inline std::string_view to_string(Gradient::Rule rule) {
  return rule == Gradient::Rule::kAdjoint ? "adjoint" : "shift";
}

}  // namespace qstride
