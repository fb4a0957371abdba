// Brings a block's tiles into shared memory, one after the other. The copies are asynchronous and
// take no registers, so a whole tile is in flight at once; other blocks compute meanwhile.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "kernels/tensor/cuda/tile_code.h"
#include "kernels/tensor/cuda/tile_values.cuh"

namespace qstride::kernels::tensor::cuda::tiles {

inline constexpr int kResidentBlocks = 4;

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

// Under a predicate, since the compiler would branch around each. Only 16 bytes can pass by L1.
template <int kWidth>
__device__ void copy_async(std::uint32_t to, const std::byte* from, std::uint32_t outside) {
#define QSTRIDE_COPY(cache)                                               \
  asm volatile("{ .reg .pred p; setp.eq.u32 p, %2, 0; @p cp.async." cache \
               ".shared.global [%0], [%1], %3; }" ::"r"(to),              \
               "l"(from), "r"(outside), "n"(kWidth))
  if constexpr (kWidth == 16) {
    QSTRIDE_COPY("cg");
  } else {
    QSTRIDE_COPY("ca");
  }
#undef QSTRIDE_COPY
}

// No input has elements of fewer than kNarrowest bytes.
template <int kNarrowest>
class Stage {
 public:
  // The block takes `folded` tiles of each kept one; see Launch.
  __device__ Stage(const TileCode& code, const Inputs& inputs, std::uint32_t folded)
      : code_(code), inputs_(inputs), folded_(folded) {
#pragma unroll 1
    for (int i = 0; i < code.inputs; ++i) place_of(i) = code.loads[i].threads.position(threadIdx.x);
  }

  // Replaces the tile in shared memory by the block's `turn`th folded tile of the kept tile.
  // Returns the tile's term of the positions in D. All threads must call it, tile after tile.
  __device__ Place load(std::uint32_t kept, std::uint32_t turn) {
    // A tile's number has many digits, so each thread of one warp works out a different tile's.
    constexpr std::uint32_t kAhead = 32;
    __shared__ __align__(16) std::byte memory[kAhead * sizeof(Origin)];
    auto* const origins = reinterpret_cast<Origin*>(memory);
    __syncthreads();
    if (loaded_ % kAhead == 0) {
      if (threadIdx.x < kAhead) {
        const std::uint32_t ahead = turn + threadIdx.x;
        const std::uint32_t tile = kept + ahead / folded_ * gridDim.x;
        if (tile < code_.kept_tiles) {
          origins[threadIdx.x] = code_.origin(tile, blockIdx.y + ahead % folded_ * gridDim.y);
        }
      }
      __syncthreads();
    }
    const Origin& origin = origins[loaded_ % kAhead];
#pragma unroll 1
    for (int i = 0; i < code_.inputs; ++i) {
      const Load& load = code_.loads[i];
      if (load.fixed && loaded_ != 0) continue;
      const Place place = place_of(i);
      const auto* from =
          static_cast<const std::byte*>(inputs_[i]) + origin.global[i] + place.global;
      const std::uint32_t edge = place.edge + origin.edge[i];
      const std::uint32_t to = shared_address(place.shared);
      if (kNarrowest == 16 || load.width == 16) {
        copy<16>(load, from, edge, to);
      } else if (kNarrowest == 8 || load.width == 8) {
        copy<8>(load, from, edge, to);
      } else if (kNarrowest == 4 || load.width == 4) {
        copy<4>(load, from, edge, to);
      } else {
        copy<2>(load, from, edge, to);
      }
    }
    ++loaded_;
    asm volatile("cp.async.wait_all;" ::: "memory");
    __syncthreads();
    return {origin.global[kD], origin.edge[kD]};
  }

 private:
  // The thread's term of the positions. Registers are scarce, and cannot be indexed.
  __device__ Place& place_of(int input) const {
    return reinterpret_cast<Place*>(shared_memory() + code_.places)[input * kThreads + threadIdx.x];
  }
  template <int kWidth>
  __device__ void copy(const Load& load, const std::byte* from, std::uint32_t edge,
                       std::uint32_t to) const {
    constexpr int kBatch = copy_batch(kWidth);
#pragma unroll 1
    for (int first = load.begin; first < load.end; first += kBatch) {
      const Place* const steps = &code_.load_steps[first];
      const auto outside = [&](int i) { return (edge + steps[i].edge) & load.threads.guard; };
      if constexpr (kWidth > 2) {
        unrolled<kBatch>([&](int i) {
          copy_async<kWidth>(to + steps[i].shared, from + steps[i].global, outside(i));
        });
      } else {
        std::array<std::uint16_t, kBatch> halves;
        unrolled<kBatch>([&](int i) {
          asm volatile(
              "{ .reg .pred p; setp.eq.u32 p, %2, 0; mov.u16 %0, 0; @p ld.global.u16 %0, [%1]; }"
              : "=&h"(halves[i])
              : "l"(from + steps[i].global), "r"(outside(i)));
        });
        unrolled<kBatch>([&](int i) {
          if (outside(i) == 0) shared_at<std::uint16_t>(to + steps[i].shared) = halves[i];
        });
      }
    }
  }

  const TileCode& code_;
  const Inputs& inputs_;
  std::uint32_t folded_;
  std::uint32_t loaded_ = 0;
};

}  // namespace qstride::kernels::tensor::cuda::tiles
