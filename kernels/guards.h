// Where the guards of a step hold.
#pragma once

#include <optional>
#include <span>

#include "kernels/subspace.h"

namespace qstride::kernels {

// Moves `position` along `free` until every guard holds, if it can, and leaves in `free` the
// directions that keep it so.
inline std::optional<Index> pass_guards(std::span<const Parity> guards, Vectors& free,
                                        Index position) {
  for (const Parity guard : guards) {
    const Index direction = keep_constant(free, guard);
    if (value_at(guard, position)) continue;
    if (direction == 0) return std::nullopt;
    position ^= direction;
  }
  return position;
}

}  // namespace qstride::kernels
