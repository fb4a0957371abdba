// A thread's view of the tile in shared memory and of the program that works on it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/cuda/amplitude.cuh"
#include "kernels/cuda/program.h"

namespace qstride::kernels::cuda {

__device__ __forceinline__ Word fetch(const Word& word) {
  const uint4 raw = __ldg(reinterpret_cast<const uint4*>(&word));
  return {raw.x, raw.y, raw.z | std::uint64_t{raw.w} << 32};
}

__device__ __forceinline__ unsigned lane() { return threadIdx.x % kLanes; }

// The cells of the tile, then the two buffers of warp-group matrices.
__device__ __forceinline__ std::byte* shared_memory() {
  extern __shared__ __align__(128) std::byte memory[];
  return memory;
}

__device__ __forceinline__ std::uint32_t shared_address(std::uint32_t byte) {
  return static_cast<std::uint32_t>(__cvta_generic_to_shared(shared_memory())) + byte;
}

// Starts copying a piece to shared memory, past registers and the L1 cache. A piece that is not
// `present` is not read, and arrives as zeros.
template <int kHint = 0>
__device__ __forceinline__ void start_copy(std::uint32_t byte, const void* from,
                                           bool present = true) {
  if constexpr (kHint == 0) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(byte)),
                 "l"(from), "r"(present ? kPieceBytes : 0)
                 : "memory");
  } else if constexpr (kHint == 1) {
    asm volatile(
        "cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(shared_address(byte)),
        "l"(from), "r"(present ? kPieceBytes : 0)
        : "memory");
  } else {
    asm volatile(
        "cp.async.cg.shared.global.L2::256B [%0], [%1], 16, %2;" ::"r"(shared_address(byte)),
        "l"(from), "r"(present ? kPieceBytes : 0)
        : "memory");
  }
}

// For this thread's copies only.
__device__ __forceinline__ void wait_for_copies() {
  asm volatile("cp.async.wait_all;" ::: "memory");
}

template <Precision kPrecision, int kTileBits>
struct Tile {
  using Amp = AmplitudeOf<kPrecision>;
  static constexpr Geometry kGeometry{kPrecision, kTileBits};
  static constexpr bool kSingle = kGeometry.single();
  static constexpr int kBytes = kGeometry.tile_bytes();
  static constexpr int kRegisterBits = kGeometry.register_bits();
  static constexpr int kTensorWidth = kGeometry.tensor_width();
  static constexpr int kPieceBits = kGeometry.piece_bits();

  const std::byte* numbers;  // Of the tile's row.
  bool takes_shared;  // Whether this lane's entry of Layout::shared belongs in the warp's word.

  __device__ __forceinline__ Tile(const std::byte* row_numbers, unsigned number)
      : numbers(row_numbers),
        takes_shared(((number << kWarpBits | threadIdx.x / kLanes) >> lane() & 1) != 0) {}

  __device__ __forceinline__ static Amp& cell(std::uint32_t byte) {
    return *reinterpret_cast<Amp*>(shared_memory() + byte);
  }

  // The whole warp calls this together.
  template <bool kGuards>
  __device__ __forceinline__ Word first_word(const Layout& layout) const {
    const Word part = fetch(layout.shared[lane()]);
    const auto sum = [&](std::uint32_t bits) {
      return __reduce_xor_sync(~0U, takes_shared ? bits : 0);
    };
    Word common{sum(part.cell), sum(part.tables), 0};
    if constexpr (kGuards) {
      common.failed = sum(part.failed) | std::uint64_t{sum(part.failed >> 32)} << 32;
    }
    return fetch(layout.lanes[lane()]) ^ common;
  }

  // The array of 2^kWidth numbers that a word selects from a table.
  template <int kWidth>
  __device__ __forceinline__ const Amp* array(const TableCode& table, std::uint32_t tables) const {
    const uint2 raw = __ldg(reinterpret_cast<const uint2*>(&table));
    const std::uint32_t number = tables >> (raw.y & 0xffff) & raw.y >> 16;
    return reinterpret_cast<const Amp*>(numbers + raw.x) + (number << kWidth);
  }
};

// The cells of the amplitudes that a layout gives to this thread.
template <class Tile>
class OwnCells {
 public:
  __device__ __forceinline__ OwnCells(const Layout& layout, const Word& first)
      : first_(first.byte()) {
#pragma unroll
    for (int b = 0; b < Tile::kRegisterBits; ++b) bytes_[b] = __ldg(&layout.registers[b].cell);
  }

  __device__ __forceinline__ typename Tile::Amp& operator[](int number) const {
    return Tile::cell(first_ ^ combine_first<Tile::kRegisterBits>(bytes_, number));
  }

 private:
  std::uint32_t first_;
  std::uint32_t bytes_[Tile::kRegisterBits];
};

}  // namespace qstride::kernels::cuda
