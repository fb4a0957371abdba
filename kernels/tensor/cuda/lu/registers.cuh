// Small matrices, each in the registers of a group of lanes. Shared memory only turns columns,
// which are what a warp reads and writes well, into rows and back.
#pragma once

#include <cuda_pipeline.h>

#include <algorithm>
#include <bit>

#include "kernels/tensor/cuda/device.cuh"
#include "kernels/tensor/cuda/lu/row.cuh"

namespace qstride::kernels::tensor::lu {

inline constexpr int kLargestInRegisters = 32;

// Serves the orders up to kOrder. Passing the pivot's row around is what takes the time, and more
// rows to a lane share that among more matrices.
template <class T, int kOrder, int kRows>
struct Group {
  static constexpr int kLanes = std::bit_ceil<unsigned>(kOrder / kRows);
  static constexpr int kPerWarp = 32 / kLanes;

  // The padding spreads both rows and groups over the banks.
  static constexpr int kPitch = kOrder + Pack<T>::kSize;
  static constexpr int kTile = kOrder * kPitch + kOrder;
  static constexpr int kWarps = std::clamp<int>((24 << 10) / (kPerWarp * kTile * sizeof(T)), 1, 4);

  // Left alone, the longest rows take so many registers that too few warps run. Zero sets no bound.
  static constexpr int kLeastBlocks = sizeof(T) == 16 && kOrder >= 16 ? 12 / kWarps : 0;

  using Rows = Row<T, kOrder, std::bit_ceil<unsigned>(kOrder)>[kRows];

  static __device__ __forceinline__ int lane() { return threadIdx.x % kLanes; }

  // Calls work(matrix, column) for the columns of a warp's matrices, neighbours in neighbouring
  // lanes.
  template <class Work>
  static __device__ __forceinline__ void each_column(int order, const Work& work) {
#pragma unroll 1
    for (unsigned slot = threadIdx.x % 32; slot < kPerWarp * kOrder; slot += 32) {
      if (slot % kOrder < order) work(slot / kOrder, slot % kOrder);
    }
  }

  static __device__ __forceinline__ RealOf<T> norm(const T* tile, int order) {
    RealOf<T> result = 0;
#pragma unroll 1
    for (int j = lane(); j < order; j += kLanes) {
      RealOf<T> sum = 0;
#pragma unroll 1
      for (int i = 0; i < order; ++i) sum += modulus(tile[i * kPitch + j]);
      result = widest(result, sum);
    }
    return widest_of_lanes<kLanes>(result);
  }

  // Entries and rows beyond the order hold whatever was there, and never mix with the others.
  static __device__ __forceinline__ void eliminate(Rows& rows, int order, bool inverts) {
    constexpr int kChunk = 4;
    unsigned used = (1ULL << order) - 1;  // The entries that matter.
    const unsigned entering = inverts ? 1U << (kOrder - 1) : 0;
#pragma unroll 1
    for (int k = 0; k < order; ++k) {
      int bid = -1;
#pragma unroll
      for (int r = 0; r < kRows; ++r) bid = max(bid, rows[r].bid(r * kLanes + lane()));
      const int winner = rows[0].winner(greatest_of_lanes<kLanes>(bid));
      const auto winners = [&](int j) {
        T entry = rows[0][j];
#pragma unroll
        for (int r = 1; r < kRows; ++r) entry = choose(winner >= r * kLanes, rows[r][j], entry);
        return from_lane<kLanes>(entry, winner);
      };
      const T pivot = winners(0);
      T multipliers[kRows];
#pragma unroll
      for (int r = 0; r < kRows; ++r) {
        multipliers[r] = rows[r].begin_step(k, r * kLanes + lane(), winner, pivot);
      }
#pragma unroll
      for (int chunk = 0; chunk < kOrder; chunk += kChunk) {
        if (kOrder > kChunk && (used >> chunk & ((1 << kChunk) - 1)) == 0) continue;
#pragma unroll
        for (int j = max(chunk, 1); j < chunk + kChunk; ++j) {
          const T entry = winners(j);
#pragma unroll
          for (int r = 0; r < kRows; ++r) {
            rows[r][j - 1] = plus_product(rows[r][j], multipliers[r], entry);
          }
        }
      }
#pragma unroll
      for (int r = 0; r < kRows; ++r) rows[r][kOrder - 1] = multipliers[r];
      used = used >> 1 | entering;
    }
  }
};

template <class T, int kOrder, int kRows>
__global__ void __launch_bounds__(32 * Group<T, kOrder, kRows>::kWarps,
                                  Group<T, kOrder, kRows>::kLeastBlocks)
    in_registers(const __grid_constant__ Batch<T> batch, std::int64_t first) {
  using G = Group<T, kOrder, kRows>;
  constexpr int kPitch = G::kPitch;
  __shared__ __align__(16) T shared[G::kWarps][G::kPerWarp * G::kTile];

  const int order = batch.order;
  const int group = threadIdx.x % 32 / G::kLanes;
  T* const tiles = shared[threadIdx.x / 32];
  T* const tile = tiles + group * G::kTile;
  first += (std::int64_t{blockIdx.x} * G::kWarps + threadIdx.x / 32) * G::kPerWarp;

  G::each_column(order, [&](int matrix, int j) {
    const bool by_rows = llabs(batch.column_stride) <= llabs(batch.row_stride);
    const T* from = batch.matrix(min(first + matrix, batch.count - 1)) +
                    j * (by_rows ? batch.column_stride : batch.row_stride);
    T* to = tiles + matrix * G::kTile + j * (by_rows ? 1 : kPitch);
#pragma unroll 4
    for (int i = 0; i < order; ++i) {
      __pipeline_memcpy_async(to, from, sizeof(T));
      from += by_rows ? batch.row_stride : batch.column_stride;
      to += by_rows ? kPitch : 1;
    }
  });
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncwarp();
  const RealOf<T> norm = batch.condition != nullptr ? G::norm(tile, order) : 0;

  typename G::Rows rows;
#pragma unroll
  for (int r = 0; r < kRows; ++r) {
    rows[r].load(tile + min(r * G::kLanes + G::lane(), kOrder - 1) * kPitch);
    rows[r].waiting = r * G::kLanes + G::lane() < order;
  }
  G::eliminate(rows, order, batch.inverts);

  Determinant<T> determinant;
  int passed = 0;
#pragma unroll
  for (const auto& row : rows) {
    determinant.multiply(Scaled<T>(row.pivot));
    passed += row.passed;
  }
  determinant.negate_if(passed & 1);
  determinant = product_of_lanes<G::kLanes>(determinant);

  RealOf<T> inverse_norm = 0;
  if (batch.inverts) {
    // Step k's column has come to rest at entry `rest + k`. The padding after row j of the tile
    // tells which step's column is column j of the inverse.
    const int rest = kOrder - order;
    const auto step_of = [&](T* its_tile, int j) -> int& {
      return *reinterpret_cast<int*>(its_tile + j * kPitch + kOrder);
    };
    __syncwarp();
#pragma unroll
    for (int r = 0; r < kRows; ++r) {
      auto& row = rows[r];
      if (row.step < 0) continue;
      const Scaled<T> pivot(row.pivot);
      const T reciprocal = determinant.regular() ? pivot.unit_reciprocal() : not_a_number<T>();
#pragma unroll
      for (int j = 0; j < kOrder; ++j) row[j] = pivot.scale * (row[j] * reciprocal);
      T* const own = tile + row.step * kPitch;
      row.store(own);
      own[rest + row.step] = own[rest + row.step] + pivot.scale * reciprocal;
      step_of(tile, r * G::kLanes + G::lane()) = row.step;
    }
    __syncwarp();
    G::each_column(order, [&](int matrix, int j) {
      if (batch.inverse == nullptr || first + matrix >= batch.count) return;
      T* const its_tile = tiles + matrix * G::kTile;
      const T* const from = its_tile + rest + step_of(its_tile, j);
      T* const to = batch.inverse + (first + matrix) * order * order + j;
#pragma unroll 4
      for (int i = 0; i < order; ++i) to[i * order] = from[i * kPitch];
    });
    if (batch.condition != nullptr) inverse_norm = G::norm(tile + rest, order);
  }
  if (G::lane() == 0 && first + group < batch.count) {
    batch.report(first + group, determinant, norm, inverse_norm);
  }
}

template <int kOrder, int kRows, class T>
void launch_in_registers(const Batch<T>& batch, cudaStream_t stream) {
  using G = Group<T, kOrder, kRows>;
  constexpr std::int64_t kPerBlock = G::kWarps * G::kPerWarp;
  constexpr std::int64_t kPerLaunch = kPerBlock << 30;
  for (std::int64_t first = 0; first < batch.count; first += kPerLaunch) {
    const auto blocks = (std::min(kPerLaunch, batch.count - first) + kPerBlock - 1) / kPerBlock;
    in_registers<T, kOrder, kRows><<<blocks, 32 * G::kWarps, 0, stream>>>(batch, first);
    cuda::check(cudaGetLastError(), "factoring matrices");
  }
}

template <class T>
void factor_in_registers(const Batch<T>& batch, cudaStream_t stream) {
  constexpr bool kWide = sizeof(T) == 16;
  if (batch.order <= 4) return launch_in_registers < 4, kWide ? 2 : 4 > (batch, stream);
  if (batch.order <= 8) return launch_in_registers<8, 2>(batch, stream);
  if (batch.order <= 12) return launch_in_registers<12, 3>(batch, stream);
  if (batch.order <= 16) return launch_in_registers<16, 2>(batch, stream);
  if (batch.order <= 24) return launch_in_registers < 24, kWide ? 1 : 3 > (batch, stream);
  launch_in_registers<32, kWide ? 1 : 2>(batch, stream);
}

}  // namespace qstride::kernels::tensor::lu
