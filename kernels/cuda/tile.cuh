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

template <Precision kPrecision, int kTileBits, int kThreadBits>
struct Tile {
  using Amp = AmplitudeOf<kPrecision>;
  static constexpr Geometry kGeometry{kPrecision, kTileBits, kThreadBits};
  static constexpr bool kSingle = kGeometry.single();
  static constexpr int kRegisterBits = kGeometry.register_bits();
  static constexpr int kWarpBits = kGeometry.warp_bits();
  static constexpr int kTensorWidth = kGeometry.tensor_width();
  static constexpr int kVectorBits = kGeometry.vector_bits();

  const std::byte* numbers;
  bool takes_shared;  // Whether this lane's entry of Layout::shared belongs in the warp's word.

  __device__ __forceinline__ explicit Tile(const std::byte* row_numbers)
      : numbers(row_numbers),
        takes_shared(((blockIdx.x << kWarpBits | threadIdx.x / kLanes) >> lane() & 1) != 0) {}

  __device__ __forceinline__ static unsigned lane() { return threadIdx.x % kLanes; }

  __device__ __forceinline__ static Amp& cell(std::uint32_t byte) {
    extern __shared__ __align__(16) std::byte cells[];
    return *reinterpret_cast<Amp*>(cells + byte);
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

}  // namespace qstride::kernels::cuda
