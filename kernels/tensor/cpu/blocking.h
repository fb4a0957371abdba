// How a contraction is cut: into tiles for the caches, and into tasks for the threads.
#pragma once

#include <vector>

#include "kernels/tensor/cpu/block.h"

namespace qstride::kernels::tensor::cpu {

// From this depth on, threads may share a small D by each taking a part of k.
inline constexpr std::int64_t kDepthForParts = 8192;

// A task streams tiles of the larger operand past a slab of the smaller, which it packs once.
struct Blocking {
  // Vectors run along the job's m.
  Blocking(const ContractJob& job, Type output, const Routines& routines);

  const Block& block(int m_shape, int n_shape, int k_shape) const {
    return blocks[(m_shape * sides[kB].shapes() + n_shape) * k.shapes() + k_shape];
  }

  // The tiles of m and n that one task takes, by Operand. Results do not depend on them.
  std::array<std::int64_t, 2> task_tiles(std::int64_t products, int workers) const;

  Tiling batch;                 // Its tiles are single elements.
  std::array<Tiling, 2> sides;  // Those of m and n, by Operand.
  Tiling k;
  std::vector<Block> blocks;
  std::vector<Footprint>
      footprints;  // Of a large streamed operand, by its shape, then by that of k.
  Operand streamed = kA;
  Operand resident = kB;
  std::int64_t slab_depth = 1;  // In tiles of k.

  // The most that a tile takes, by Operand, if any is packed or has a detour.
  std::array<std::int64_t, 4> tile_bytes{};
};

}  // namespace qstride::kernels::tensor::cpu
