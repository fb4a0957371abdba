// A Walk for loops that move single amplitudes, in which a step of the walk would cost the most.
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "kernels/cpu/walk.h"

namespace qstride::kernels::cpu {

// Item kChunk * c + i is item c of `chunks` ^ offsets[i]. With fewer items than a chunk, they
// repeat.
struct ChunkedWalk {
  static constexpr int kChunkBits = 3;
  static constexpr Index kChunk = bit(kChunkBits);

  ChunkedWalk() = default;
  explicit ChunkedWalk(std::span<const Index> directions) {
    const int bits = std::min(kChunkBits, static_cast<int>(directions.size()));
    for (Index i = 0; i < kChunk; ++i) offsets[i] = combine(directions, i & low_bits(bits));
    for (const Index direction : directions.subspan(bits)) chunks.add(direction);
  }

  std::array<Index, kChunk> offsets{};
  Walk chunks;
};

}  // namespace qstride::kernels::cpu
