// The tile kernel. A block claims one tile after another; it takes each through the steps of a pass
// in shared memory, and starts loading the next before it stores the last. Three blocks share a
// multiprocessor, so that one's traffic hides behind the others' arithmetic.
#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "kernels/cuda/check.cuh"
#include "kernels/cuda/fma_steps.cuh"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/tensor_step.cuh"
#include "kernels/cuda/tile_traffic.cuh"

namespace qstride::kernels::cuda {
namespace {

// The value in the build that the driver chose for the card.
__device__ bool has_warp_groups = kHasWarpGroups;

template <class Tile>
__device__ __forceinline__ void run_step(const Tile& tile, const StepCode& step, float& norm) {
  // Through a warp-wide operation, so that the compiler knows that the warp stays together.
  const auto kind = static_cast<StepKind>(
      __shfl_sync(~0U, __ldg(reinterpret_cast<const unsigned*>(&step.kind)), 0));
  if constexpr (Tile::kSingle && kHasWarpGroups) {
    if (kind == StepKind::kWarpGroup) return TensorStep(tile, step, norm).run_by_warp_group();
  }
  if (kind == StepKind::kTensor) return TensorStep(tile, step, norm).run_by_warps();
  if (kind == StepKind::kWide) return wide_step(tile, step);
  switch (__ldg(&step.width)) {
    case 0:
      return column_step<0>(tile, step);
    case 1:
      return column_step<1>(tile, step);
    case 2:
      return column_step<2>(tile, step);
    case 3:
      return column_step<3>(tile, step);
    default:
      return column_step<kMaxFusedWidth>(tile, step);
  }
}

// Undoes the scaling, and gives a tile back the 1e-7 of its norm that each truncating MMA took. A
// tile that is far off was too faint for halves to begin with, and is left as it is.
__device__ __forceinline__ float restoring_factor(const float2 (&norms)[1 << kWarpBits]) {
  float before = 0;
  float after = 0;
#pragma unroll
  for (const float2 norm : norms) {
    before += norm.x;
    after += norm.y;
  }
  const float excess = (before * kHalfScale * kHalfScale - after) / after;
  return (fabsf(excess) < 1e-3F ? fmaf(excess, 0.5F - excess / 8, 1) : 1) / kHalfScale;
}

template <class Tile>
__global__ void __launch_bounds__(1 << kThreadBits, 3)
    tile_kernel(typename Tile::Amp* state, TileHeader* header,
                const __grid_constant__ TileCode code) {
  __shared__ float2 norms[1 << kWarpBits];  // Of each warp, before and after the steps.
  __shared__ unsigned claimed;
  const auto* steps = reinterpret_cast<const StepCode*>(header + 1);
  const auto view = [&](unsigned tile) {
    return Tile(reinterpret_cast<const std::byte*>(steps + code.steps) +
                    std::size_t{tile >> code.number_bits} * code.row_bytes,
                tile & ((1U << code.number_bits) - 1));
  };
  const auto start = [&](unsigned tile) {
    start_load<Tile>(state, code, tile);
    if (Tile::kSingle && code.first_warp_group < code.steps) {
      start_staging<Tile>(staged_matrix(view(tile), steps[code.first_warp_group]), 0);
    }
  };

  unsigned current = blockIdx.x;
  start(current);
  while (current < code.tiles) {
    const Tile tile = view(current);
    wait_for_copies();
    // Tiles are claimed in order, and late, so that neighbours in memory are read together.
    unsigned next = 0;
    if (threadIdx.x == 0) {
      if (code.fresh && code.holds_origin && current << 1 << (31 - code.number_bits) == 0) {
        Tile::cell(0).x = 1;
      }
    }
    float norm = 0;
#pragma unroll 1
    for (std::uint32_t step = 0; step < code.steps; ++step) {
      if (threadIdx.x == 0 && step + 1 == code.steps) next = atomicAdd(&header->tiles_claimed, 1);
      run_step(tile, steps[step], norm);
    }
    if (threadIdx.x == 0 && code.steps == 0) next = atomicAdd(&header->tiles_claimed, 1);

    Outgoing<Tile> outgoing(tile, code, header->store);
    if constexpr (Tile::kSingle) {
      const float2 own{warp_sum(norm), warp_sum(outgoing.norm())};
      if (lane() == 0) norms[threadIdx.x / kLanes] = own;
    }
    if (threadIdx.x == 0) claimed = gridDim.x + next;
    __syncthreads();
    next = __shfl_sync(~0U, claimed, 0);
    if (next < code.tiles) start(next);
    outgoing.store(Pieces<Tile>(state, code, code.store, current),
                   Tile::kSingle && code.scaled ? restoring_factor(norms) : 1);
    current = next;
  }
}

template <Precision kPrecision, bool kLarge>
struct Build {
  static constexpr Geometry kGeometry = geometry_for(kPrecision, kLarge);
  using Own = Tile<kPrecision, kGeometry.tile_bits>;
  static constexpr auto kKernel = tile_kernel<Own>;
  static constexpr int kSharedBytes = Own::kBytes + (Own::kSingle ? 2 * kHalfMatrixBytes : 0);
  static inline unsigned resident_blocks = 0;  // On the whole card.
};

template <class Visit>
void for_each_build(Visit visit) {
  visit(Build<Precision::kSingle, true>{});
  visit(Build<Precision::kDouble, true>{});
  visit(Build<Precision::kSingle, false>{});
  visit(Build<Precision::kDouble, false>{});
}

}  // namespace

bool load_tile_kernels() {
  constexpr const char* kActivity = "loading the tile kernel";
  int processors = 0;
  check(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0), kActivity);
  for_each_build([&]<class Chosen>(Chosen) {
    check(cudaFuncSetAttribute(Chosen::kKernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               Chosen::kSharedBytes),
          kActivity);
    int blocks = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, Chosen::kKernel, 1 << kThreadBits,
                                                        Chosen::kSharedBytes),
          kActivity);
    Chosen::resident_blocks = blocks * processors;
  });
  bool warp_groups = false;
  check(cudaMemcpyFromSymbol(&warp_groups, has_warp_groups, sizeof warp_groups), kActivity);
  return warp_groups;
}

void launch_tiles(const Geometry& geometry, const TileCode& code, const Launch& launch) {
  for_each_build([&]<class Chosen>(Chosen) {
    if (Chosen::kGeometry != geometry) return;
    Chosen::kKernel<<<std::min(code.tiles, Chosen::resident_blocks), 1U << kThreadBits,
                      Chosen::kSharedBytes, launch.stream>>>(
        static_cast<typename Chosen::Own::Amp*>(launch.state),
        reinterpret_cast<TileHeader*>(launch.blob), code);
  });
  check(cudaGetLastError(), "launching a pass");
}

}  // namespace qstride::kernels::cuda
