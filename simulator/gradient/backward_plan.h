// The passes that take both states back through a circuit, for all values of its parameters.
#pragma once

#include <cstddef>
#include <vector>

#include "kernels/backend.h"
#include "simulator/gradient/reversal.h"
#include "simulator/variational/plan.h"

namespace qstride::gradient {

struct BackwardPlan {
  struct Probes {
    std::vector<kernels::Probe> probes;
    std::vector<std::size_t> sums;  // The number that the readings give each.
  };

  BackwardPlan(Reversal reversal, const kernels::PassLimits& planned_for, int address_bits,
               std::vector<bool> read_symbols, const kernels::Poll& poll);

  kernels::PassLimits limits;
  std::vector<bool> varying;
  std::vector<variational::PlannedPass> passes;
  std::vector<Probes> probes;  // Of each pass.
  Readings readings;
  SumReader reader;
};

}  // namespace qstride::gradient
