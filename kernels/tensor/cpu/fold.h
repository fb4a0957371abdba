// Reductions, and the contractions that use no element often enough to be worth packing.
#pragma once

#include <optional>

#include "kernels/tensor/cpu/routines.h"

namespace qstride::kernels::tensor::cpu {

// D = alpha (the fold of op(A), or of op(A) op(B)) + beta C. The semiring gives the products and
// the last sum.
struct FoldJob {
  Axes kept;
  Axes folded;
  Input a;
  std::optional<Input> b;  // Of A's type.
  Binary fold = Binary::kSum;
  Semiring semiring = Semiring::kPlusTimes;
  Type output = Type::kFloat64;
};

Kernel prepare(const FoldJob& job, const Routines& routines);

}  // namespace qstride::kernels::tensor::cpu
