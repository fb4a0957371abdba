// The inner product of two ranges of amplitudes in the host's memory, read where they lie.
#pragma once

#include "kernels/amplitude_range.h"

namespace qstride::kernels::cpu {

// The sum of conj(bra[i]) ket[i] over two ranges of one size, in double. It does not depend on the
// number of threads.
Complex dot(const AmplitudeRange& bra, const AmplitudeRange& ket, int threads, const Poll& poll);

// The sum of the squared moduli of packed amplitudes, whose count is a power of two.
double weight(const void* amplitudes, Precision precision, Index count, int threads,
              const Poll& poll);

}  // namespace qstride::kernels::cpu
