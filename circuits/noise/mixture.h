// Turns a random choice among small circuits into channels.
#pragma once

#include <vector>

#include "circuits/noise/model.h"

namespace qstride::noise {

// A Kraus set, each of whose operators is a product of matrices or diagonals, first to last.
using Step = std::vector<std::vector<Action>>;

struct Term {
  double probability;
  std::vector<const Step*> steps;  // Equal steps have one address.
};

using Mixture = std::vector<Term>;

// A choice that is a product of independent ones, as when errors were composed, gives a channel for
// each: those are narrower and cheaper to sample. Throws InputError if one is too wide.
void append_channels(Mixture mixture, std::vector<GateError>& errors);

}  // namespace qstride::noise
