// Counts as a bar chart in text.
#pragma once

#include <string>

#include "simulator/result.h"

namespace qstride::cli {

// A line for each outcome, in ascending order; of many, only the most frequent, then one line for
// the rest.
std::string histogram(const Samples& samples);

}  // namespace qstride::cli
