// Products of a step's matrix with sixteen columns a warp, on tensor cores. The columns, as reals,
// are the rows of the A operand, and the matrix is B; a thread's results land where its inputs
// were.
//
// In a thread's group of amplitudes, [2 * j + h] is at place (lane & 3, j) of column
// lane / 4 + 8 * h.
#pragma once

#include <cuda_fp16.h>

#include <cstdint>

namespace qstride::kernels::cuda {

// A float is the sum of a high and a low half, and so is each matrix entry. Three of the four
// products carry all that a float can hold. The small ones go first, since the MMA truncates.
struct Halves {
  enum Part { kHigh, kLow };

  std::uint32_t words[2][8];

  __device__ __forceinline__ void split(const float2 (&group)[8]) {
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const __half2 high = __float22half2_rn(group[i]);
      const float2 rounded = __half22float2(high);
      const __half2 low = __floats2half2_rn(group[i].x - rounded.x, group[i].y - rounded.y);
      words[kHigh][i] = *reinterpret_cast<const std::uint32_t*>(&high);
      words[kLow][i] = *reinterpret_cast<const std::uint32_t*>(&low);
    }
  }

  // Calls `add` with four registers of A, the part of B that goes with them, and which 16 of its
  // 32 rows.
  template <class Add>
  __device__ __forceinline__ void for_each_product(Add add) const {
#pragma unroll
    for (int product = 0; product < 6; ++product) {
      const int k = product % 2;
      add(words[product / 2 == 1 ? kLow : kHigh] + 4 * k, product / 2 == 0 ? kLow : kHigh, k,
          product == 0);
    }
  }
};

__device__ __forceinline__ void multiply(float2 (&group)[8], const uint4 (&matrix)[8]) {
  Halves halves;
  halves.split(group);
  halves.for_each_product([&](const std::uint32_t* a, int part, int k, bool first) {
#pragma unroll
    for (int j = 0; j < 4; ++j) {
      if (first) group[2 * j] = group[2 * j + 1] = {0, 0};
      const uint4& b = matrix[4 * part + j];
      asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
          " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
          : "+f"(group[2 * j].x), "+f"(group[2 * j].y), "+f"(group[2 * j + 1].x),
            "+f"(group[2 * j + 1].y)
          : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(k == 0 ? b.x : b.z),
            "r"(k == 0 ? b.y : b.w));
    }
  });
}

__device__ __forceinline__ void multiply([[maybe_unused]] double2 (&group)[4],
                                         [[maybe_unused]] const double2 (&matrix)[4]) {
#if __CUDA_ARCH__ >= 900  // Older cards lack the instruction, and are given no such step.
  const double2 in[4] = {group[0], group[1], group[2], group[3]};
#pragma unroll
  for (int j = 0; j < 2; ++j) {
    asm("mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64 {%0, %1, %2, %3},"
        " {%4, %5, %6, %7, %8, %9, %10, %11}, {%12, %13, %14, %15}, {%16, %16, %16, %16};"
        : "=d"(group[2 * j].x), "=d"(group[2 * j].y), "=d"(group[2 * j + 1].x),
          "=d"(group[2 * j + 1].y)
        : "d"(in[0].x), "d"(in[1].x), "d"(in[0].y), "d"(in[1].y), "d"(in[2].x), "d"(in[3].x),
          "d"(in[2].y), "d"(in[3].y), "d"(matrix[2 * j].x), "d"(matrix[2 * j].y),
          "d"(matrix[2 * j + 1].x), "d"(matrix[2 * j + 1].y), "d"(0.0));
  }
#else
  __trap();
#endif
}

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
inline constexpr bool kHasWarpGroups = true;
#else
inline constexpr bool kHasWarpGroups = false;
#endif

// The same product by all four warps at once, in the background. Its registers stay in use until
// finish() says that it is done.
template <class Tile>
struct WarpGroupProduct {
  Halves halves;
  float2 sums[8] = {};

  // `matrix` is an address in shared memory.
  __device__ __forceinline__ void start(std::uint32_t matrix) {
    // In 16 bytes: the address, the step between core matrices along K, and that along N.
    const std::uint64_t descriptor = matrix >> 4 | 8U << 16 | std::uint64_t{16} << 32;
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    halves.for_each_product([&](const std::uint32_t* a, int part, int k, bool first) {
      asm volatile(
          "{ .reg .pred add; setp.eq.u32 add, %21, 0;"
          " wgmma.mma_async.sync.aligned.m64n32k16.f32.f16.f16"
          " {%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15},"
          " {%16, %17, %18, %19}, %20, add, 1, 1, 0; }"
          : "+f"(sums[0].x), "+f"(sums[0].y), "+f"(sums[1].x), "+f"(sums[1].y), "+f"(sums[2].x),
            "+f"(sums[2].y), "+f"(sums[3].x), "+f"(sums[3].y), "+f"(sums[4].x), "+f"(sums[4].y),
            "+f"(sums[5].x), "+f"(sums[5].y), "+f"(sums[6].x), "+f"(sums[6].y), "+f"(sums[7].x),
            "+f"(sums[7].y)
          : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(descriptor + 128 * part + 64 * k),
            "r"(first ? 1 : 0));
    });
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  }

  __device__ __forceinline__ void finish() {
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
#pragma unroll
    for (float2& sum : sums) asm volatile("" : "+f"(sum.x), "+f"(sum.y)::"memory");
  }
};

}  // namespace qstride::kernels::cuda
