#include "simulator/branch/noise.h"

#include <algorithm>
#include <cmath>

namespace qstride::branch {

Noise Noise::and_then(const Unravelling& channel) const {
  const auto operators = static_cast<double>(channel.operators().size());
  return {hazard + channel.hazard(), events - std::expm1(-channel.hazard()),
          kinds + std::max(operators - 1, 1.0), path_bits + std::log2(operators)};
}

Noise Noise::without(const Noise& part) const {
  return {hazard - part.hazard, events - part.events, kinds - part.kinds,
          path_bits - part.path_bits};
}

// A Poisson share of the shots has k events, and is spread evenly over the ways to pick k kinds.
double Noise::trajectories(double shots) const {
  constexpr double kFarMore = 16;  // With so many ways a shot, hardly two shots take the same.
  double rest = shots;
  double distinct = 0;
  double with_k = shots * std::exp(-events);
  double ways = 1;
  for (int k = 1; k - 1 < kinds / 2 && ways < kFarMore * rest; ++k) {
    distinct -= ways * std::expm1(-with_k / ways);
    rest -= with_k;
    with_k *= events / k;
    ways *= (kinds - k + 1) / k;
  }
  return std::clamp(distinct + rest, 1.0, std::max(std::min(shots, std::exp2(path_bits)), 1.0));
}

}  // namespace qstride::branch
