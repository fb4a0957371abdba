// Decides which thread holds which amplitude of a tile, so that shared memory is free of bank
// conflicts and a warp needs one matrix.
#pragma once

#include <optional>

#include "kernels/cuda/program.h"
#include "kernels/subspace.h"

namespace qstride::kernels::cuda {

// The byte in shared memory of each cell bit: an invertible linear map.
using Swizzle = ShortList<Index, kMaxTileBits>;

// One under which the load, the store and the steps of a pass can avoid bank conflicts.
Swizzle choose_swizzle(const Geometry& geometry, const Pass& pass);

// The direction in the tile of each bit of a thread's number and of a register's.
struct Assignment {
  StepKind kind = StepKind::kColumns;
  Vectors threads;
  Vectors registers;
  Vectors places;              // As NumberPlan::add takes them.
  unsigned steady_tables = 0;  // A bit for each table whose array no register changes.
};

// `tensor_cores` tells whether the step may use them.
Assignment assign(const Geometry& geometry, const Swizzle& swizzle, const Step& step,
                  bool tensor_cores);

}  // namespace qstride::kernels::cuda
