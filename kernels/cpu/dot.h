// The inner product of two ranges of amplitudes in the host's memory, read where they lie.
#pragma once

#include "kernels/amplitude_range.h"

namespace qstride::kernels::cpu {

// The sum of conj(bra[i]) ket[i] over two ranges of one size, in double. It does not depend on the
// number of threads.
Complex dot(const AmplitudeRange& bra, const AmplitudeRange& ket, int threads, const Poll& poll);

}  // namespace qstride::kernels::cpu
