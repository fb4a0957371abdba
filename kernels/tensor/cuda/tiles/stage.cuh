// Brings a tile into shared memory. The copies are asynchronous and take no registers, so the whole
// tile is in flight at once, while the multiprocessor's other blocks compute.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "kernels/tensor/cuda/tiles/code.h"
#include "kernels/tensor/cuda/tiles/values.cuh"

namespace qstride::kernels::tensor::cuda::tiles {

inline constexpr int kResidentBlocks = 4;  // More would leave too few registers.

using Inputs = std::array<const void*, 3>;

__device__ inline std::byte* shared_memory() {
  extern __shared__ __align__(16) std::byte tile_memory[];
  return tile_memory;
}

// Shared memory has addresses of 32 bits.
__device__ inline std::uint32_t shared_address(std::uint32_t offset) {
  auto address = static_cast<std::uint32_t>(__cvta_generic_to_shared(shared_memory())) + offset;
  asm("" : "+r"(address));  // Or the two would be added anew at every access.
  return address;
}

template <class T>
__device__ T& shared_at(std::uint32_t address) {
  return *static_cast<T*>(__cvta_shared_to_generic(address));
}

// An instruction that runs where operand 0 is zero. The compiler would branch around each.
#define QSTRIDE_IF_INSIDE(instruction) "{ .reg .pred p; setp.eq.u32 p, %0, 0; @p " instruction "; }"

// `limit` is the address from which nothing may be read.
template <int kWidth, bool kPrefetch>
__device__ void copy_async(std::uint32_t outside, std::uint32_t to, std::int64_t from,
                           std::int64_t limit) {
  if constexpr (kWidth < 16) {
    asm volatile(QSTRIDE_IF_INSIDE("cp.async.ca.shared.global [%1], [%2], %3")::"r"(outside),
                 "r"(to), "l"(from), "n"(kWidth));
  } else {
    to &= ~15;
    from &= ~15;
    const int bytes = max(static_cast<int>(min(limit - from, std::int64_t{16})), 0);
    if constexpr (kPrefetch) {
      asm volatile(
          QSTRIDE_IF_INSIDE("cp.async.cg.shared.global.L2::128B [%1], [%2], 16, %3")::"r"(outside),
          "r"(to), "l"(from), "r"(bytes));
    } else {
      asm volatile(QSTRIDE_IF_INSIDE("cp.async.cg.shared.global [%1], [%2], 16, %3")::"r"(outside),
                   "r"(to), "l"(from), "r"(bytes));
    }
  }
}

#undef QSTRIDE_IF_INSIDE

__device__ inline std::uint16_t load_half(std::uint32_t outside, std::int64_t from) {
  std::uint16_t half = 0;
  asm volatile("{ .reg .pred p; setp.eq.u32 p, %1, 0; @p ld.global.u16 %0, [%2]; }"
               : "+h"(half)
               : "r"(outside), "l"(from));
  return half;
}

// A thread's steps of a copy, from a start that holds addresses.
template <int kWidth, bool kPrefetch = false>
__device__ void copy_steps(const TileCode& code, const Load& load, const Place& start,
                           std::int64_t limit = 0) {
  constexpr int kBatch = copy_batch(kWidth);
#pragma unroll 1
  for (int first = load.begin; first < load.end; first += kBatch) {
    const Place* const steps = &code.load_steps[first];
    const auto outside = [&](int i) { return (start.edge + steps[i].edge) & load.threads.guard; };
    const auto to = [&](int i) { return start.shared + steps[i].shared; };
    const auto from = [&](int i) { return start.global + steps[i].global; };
    if constexpr (kWidth > 2) {
      unrolled<kBatch>(
          [&](int i) { copy_async<kWidth, kPrefetch>(outside(i), to(i), from(i), limit); });
    } else {
      std::array<std::uint16_t, kBatch> halves;
      unrolled<kBatch>([&](int i) { halves[i] = load_half(outside(i), from(i)); });
      unrolled<kBatch>([&](int i) {
        if (outside(i) == 0) shared_at<std::uint16_t>(to(i)) = halves[i];
      });
    }
  }
}

// A tile's term of the positions in the arithmetic.
struct Tile {
  std::int64_t global = 0;
  std::uint32_t edge = 0;
  std::uint32_t skews = 0;  // A byte for each input.

  __device__ std::uint32_t skew(int input) const { return skews >> 8 * input & 0xff; }
};

// Starts to copy the block's `turn`th tile (see Launch) over the one before. All threads must call
// it, turn after turn. It ends a block that has no tile. No input has elements of fewer than
// kNarrowest bytes.
template <int kNarrowest>
__device__ __forceinline__ Tile request_tile(const TileCode& code, const Inputs& inputs,
                                             std::uint32_t turn) {
  // A tile's number has many digits, so each thread of one warp works out a different turn's.
  __shared__ __align__(16) std::byte memory[kWarp * sizeof(Origin)];
  auto* const origins = reinterpret_cast<Origin*>(memory);
  if (turn != 0) __syncthreads();
  if (turn % kWarp == 0) {
    const std::uint32_t folded = blockIdx.y + (turn + threadIdx.x) * gridDim.y;
    if (threadIdx.x < kWarp && folded < code.folded_tiles) {
      origins[threadIdx.x] = code.origin(blockIdx.x, folded);
    }
    __syncthreads();
  }
  const Origin& origin = origins[turn % kWarp];
  Tile tile{origin.global[kD], origin.edge[kD]};
  if (origin.outside) asm volatile("exit;");
#pragma unroll 1
  for (int i = 0; i < code.inputs; ++i) {
    const Load& load = code.loads[i];
    const auto input = reinterpret_cast<std::int64_t>(inputs[i]);
    const auto skew = static_cast<std::uint32_t>(input + origin.global[i]) & (load.width - 1);
    tile.skews |= skew << 8 * i;
    Place start = load.threads.position(threadIdx.x);
    start.add({input + origin.global[i], origin.edge[i], shared_address(skew)}, 1);
    if (load.prefetch) {
      copy_steps<16, true>(code, load, start, input + load.limit);
    } else if (kNarrowest == 16 || load.width == 16) {
      copy_steps<16>(code, load, start, input + load.limit);
    } else if (kNarrowest == 8 || load.width == 8) {
      copy_steps<8>(code, load, start);
    } else if (kNarrowest == 4 || load.width == 4) {
      copy_steps<4>(code, load, start);
    } else {
      copy_steps<2>(code, load, start);
    }
  }
  return tile;
}

__device__ inline void await_tile() {
  asm volatile("cp.async.wait_all;" ::: "memory");
  __syncthreads();
}

}  // namespace qstride::kernels::tensor::cuda::tiles
