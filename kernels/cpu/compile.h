// Turns a pass and one row's coefficients into a program.
#pragma once

#include <span>

#include "kernels/cpu/program.h"

namespace qstride::kernels::cpu {

struct Source {
  const Pass& pass;
  const Complex* values;
  Index first_position;  // The rank's bits.
  std::span<const Probe> probes{};
};

// Reuses the memory of `program`, which afterwards points into the pass and the values.
template <class Real>
void compile(const Source& source, int lane_bits, Program<Real>& program);

}  // namespace qstride::kernels::cpu
