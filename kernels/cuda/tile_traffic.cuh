// Moves a tile between global and shared memory.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/cuda/tile.cuh"

namespace qstride::kernels::cuda {

// The pieces of one tile that a walk gives to this thread.
template <class Tile>
class Pieces {
 public:
  static constexpr int kCount = 1 << (Tile::kRegisterBits - Tile::kPieceBits);

  // `tile` counts through all rows. The whole warp calls this together.
  __device__ __forceinline__ Pieces(typename Tile::Amp* state, const TileCode& code,
                                    const Walk& walk, unsigned tile)
      : walk_(walk), unit_bytes_(kPieceBytes << code.unit_bits) {
    const unsigned own = thread();
    // deposit() of pass.h, with a lane for each bit.
    const unsigned number = tile >> __popc(code.outer_mask & ((1U << own % kLanes) - 1));
    first_ = __ballot_sync(~0U, (code.outer_mask >> own % kLanes & number & 1) != 0) ^
             combine_first<kThreadBits>(walk.threads.data(), own);
    row_ = reinterpret_cast<std::byte*>(state + (tile >> code.number_bits) * code.row_amplitudes) +
           (own * kPieceBytes & (unit_bytes_ - 1));
  }

  __device__ __forceinline__ std::uint32_t unit(int access) const {
    return first_ ^ walk_.accesses[access];
  }

  __device__ __forceinline__ std::byte* operator[](int access) const {
    return row_ + std::uint64_t{unit(access)} * unit_bytes_;
  }

 private:
  const Walk& walk_;
  std::uint32_t unit_bytes_;
  std::uint32_t first_;
  std::byte* row_;
};

// The tile is there after wait_for_copies() and a barrier.
template <class Tile>
__device__ __forceinline__ void start_load(typename Tile::Amp* state, const TileCode& code,
                                           unsigned tile) {
  const Pieces<Tile> pieces(state, code, code.load, tile);
  const std::uint32_t first = combine_first<kThreadBits>(code.load_bytes.threads.data(), thread());
  if (code.all_live) {
#pragma unroll
    for (int i = 0; i < pieces.kCount; ++i)
      start_copy(first ^ code.load_bytes.accesses[i], pieces[i]);
    return;
  }
#pragma unroll 4
  for (int i = 0; i < pieces.kCount; ++i) {
    const std::uint32_t byte = first ^ code.load_bytes.accesses[i];
    if (!code.fresh && pieces.unit(i) <= code.last_live) {
      start_copy(byte, pieces[i]);
    } else {
      *reinterpret_cast<uint4*>(&Tile::cell(byte)) = {};
    }
  }
  if (code.fresh && code.holds_origin && pieces.unit(0) == 0 && thread() == 0) Tile::cell(0).x = 1;
}

// Some quarters of a thread's share of a finished tile, on their way out.
template <class Tile, int kFirstQuarter, int kQuarters>
class Outgoing {
 public:
  __device__ __forceinline__ Outgoing(const TileCode& code, const Layout& layout,
                                      const Word& first) {
    if (!Tile::kSingle || code.whole_pieces) {
      const OwnCells<Tile> cells(layout, first);
#pragma unroll
      for (int i = 0; i < kCount; i += kPerPiece) {
        const uint4 piece = *reinterpret_cast<const uint4*>(&cells[kFirst + i]);
        memcpy(&values_[i], &piece, sizeof piece);
      }
    } else {
      const OwnCells<Tile> cells(layout, first);
#pragma unroll
      for (int i = 0; i < kCount; ++i) values_[i] = cells[kFirst + i];
    }
  }

  __device__ __forceinline__ float norm() const {
    float2 sum{};
    if constexpr (Tile::kSingle) add_squares(sum, values_);
    return sum.x + sum.y;
  }

  __device__ __forceinline__ void store(const Pieces<Tile>& pieces, float factor) const {
#pragma unroll
    for (int i = 0; i < kCount; i += kPerPiece) {
      std::byte* piece = pieces[(kFirst + i) / kPerPiece];
      if constexpr (Tile::kSingle) {
        __stcg(reinterpret_cast<float4*>(piece),
               {values_[i].x * factor, values_[i].y * factor, values_[i + 1].x * factor,
                values_[i + 1].y * factor});
      } else {
        __stcg(reinterpret_cast<double2*>(piece), values_[i]);
      }
    }
  }

 private:
  static constexpr int kFirst = kFirstQuarter << (Tile::kRegisterBits - 2);
  static constexpr int kCount = kQuarters << (Tile::kRegisterBits - 2);
  static constexpr int kPerPiece = 1 << Tile::kPieceBits;

  typename Tile::Amp values_[kCount];
};

}  // namespace qstride::kernels::cuda
