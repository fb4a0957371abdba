// A matrix of amplitudes in the host's memory times its adjoint, as kernels/gram.h describes.
#pragma once

#include <cstddef>

#include "kernels/gram.h"

namespace qstride::kernels::cpu {

// The range has at least so many columns, which fill two of the widest vectors. The result does not
// depend on the number of threads.
inline constexpr int kFewestGramBits = 4;
void gram(const GramJob& job, int threads, const Poll& poll);

// gram() for a matrix with at most so many summed bits, whose product takes longest to write.
inline constexpr int kThinGramBits = 2;
void thin_gram(const GramJob& job, int threads, const Poll& poll);

// A panel has strips of eight lines. For each step of its depth, a strip holds their real parts and
// then their imaginary parts.
inline constexpr int kPanelDepthBits = 6;  // At most.
inline constexpr std::size_t kPanelStrip = 8;

constexpr Index panel_cell(Index line, Index step) {
  return ((line / kPanelStrip << kPanelDepthBits) + step) * 2 * kPanelStrip + line % kPanelStrip;
}

}  // namespace qstride::kernels::cpu
