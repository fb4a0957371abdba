// The mean of a value over shots, and its standard error.
#pragma once

#include <cmath>

namespace qstride::branch {

// It keeps the deviations from the mean (Chan, Golub and LeVeque), so that values which agree have
// a spread of zero and not one of rounding.
struct Average {
  double shots = 0;
  double mean = 0;
  double squared_deviations = 0;

  void add(const Average& other) {
    const double step = other.mean - mean;
    const double share = other.shots / (shots + other.shots);
    mean += step * share;
    squared_deviations += other.squared_deviations + step * step * shots * share;
    shots += other.shots;
  }

  double standard_error() const { return std::sqrt(squared_deviations / (shots - 1) / shots); }
};

}  // namespace qstride::branch
