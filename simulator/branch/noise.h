// The amount of noise in a stretch of a circuit, for guessing how many of its shots will differ.
#pragma once

#include "simulator/branch/unravelling.h"

namespace qstride::branch {

// Each field is a sum over channels.
struct Noise {
  double hazard = 0;
  double events = 0;     // That a shot can expect.
  double kinds = 0;      // Of events.
  double path_bits = 0;  // The logarithm of the number of all trajectories.

  Noise and_then(const Unravelling& channel) const;
  Noise without(const Noise& part) const;

  // About how many different ones so many shots take.
  double trajectories(double shots) const;
};

}  // namespace qstride::branch
