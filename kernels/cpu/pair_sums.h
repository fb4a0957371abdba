// The inner loops of correlate(): the walk over pairs that pairing.h describes.
#pragma once

#include <complex>

#include "kernels/pairing.h"

namespace qstride::kernels::cpu {

// So many pairs, a power of two, from a multiple of that on.
struct PairRange {
  Index first = 0;
  Index count = 0;
  Index above = 0;  // Further bits of their numbers, which signs see and addresses do not.
};

// Adds to the sums of one group's terms. `sums` has a place for each term of the pairing.
template <class Real>
void add_pairs(const std::complex<Real>* state, const Pairing& pairing, const PairGroup& group,
               const PairRange& range, double* sums);

}  // namespace qstride::kernels::cpu
