// Steps that run on the state itself. A tile pays for its two copies only if it takes several
// steps, and only if these change much of it.
#pragma once

#include "kernels/cpu/compile.h"
#include "kernels/cpu/program.h"

namespace qstride::kernels::cpu {

// Here a vector holds 2^lane_bits amplitudes as they lie in the state, (re, im) after (re, im).

// Whether the steps of a pass should run one after another, each as a DirectStep.
bool suits_direct_steps(const Pass& pass, int lane_bits);

// Sets program.direct and program.numbers for one step of such a pass.
template <class Real>
void compile_direct(const Source& source, const Step& step, int lane_bits, Program<Real>& program);

}  // namespace qstride::kernels::cpu
