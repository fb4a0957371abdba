// What a run over rows of parameter values returns.
#pragma once

#include <cstddef>
#include <vector>

#include "simulator/result.h"

namespace qstride {

struct SweepResult {
  // The seed and the times are those of the whole sweep, and the passes those of one row. The
  // amplitudes, expectations, variances and their errors are row 0's, then row 1's, and so on.
  Result all;
  std::size_t rows = 0;
  std::vector<Samples> samples;  // Of each row. Empty after Simulator::sweep_expectations().

  // `all`, with the samples and the values of one row.
  Result row(std::size_t number) const;
};

}  // namespace qstride
