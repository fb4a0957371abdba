// The plan for one shape of tile of a contraction: how A and B are packed, if they are, and where
// the micro-kernel finds them and puts its results.
#pragma once

#include <optional>
#include <vector>

#include "kernels/tensor/cpu/stream.h"

namespace qstride::kernels::tensor::cpu {

struct BlockRules {
  Type type{};
  Type output{};
  Semiring semiring{};
  std::array<bool, 2> pack{};  // By Operand: whether to pack even what could be read in place.
};

struct Block {
  // The axes of m and n are in D's order.
  Block(Axes m, Axes n, Axes k, const BlockRules& rules, const Routines& routines);

  struct Packing {
    Copy copy;
    std::int64_t count = 0;  // Of the packed elements.
    bool padded = false;     // Whether the copy leaves some of them out.
  };
  std::array<std::optional<Packing>, 2> packings;  // By Operand.

  // As in Product.
  std::vector<Pair> vectors;
  std::vector<Pair> columns;
  std::vector<Pair> depth;

  // Where D lacks runs that hold vectors, or the working type, the sums gather in a buffer.
  struct Detour {
    Copy gather;  // Drops the padding.
    Outlet outlet;
    std::int64_t count = 0;
  };
  std::optional<Detour> detour;
};

}  // namespace qstride::kernels::tensor::cpu
