// The tile kernel: a thread block loads one tile into shared memory, takes it through the steps of
// a pass, and stores it. Three blocks share a multiprocessor, so that one's traffic hides behind
// the others' arithmetic.
#include <cstddef>
#include <cstdint>

#include "kernels/cuda/check.cuh"
#include "kernels/cuda/fma_steps.cuh"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/tensor_step.cuh"

namespace qstride::kernels::cuda {
namespace {

// deposit() of pass.h, computed by a whole warp: a lane decides two bits.
__device__ __forceinline__ Index warp_deposit(unsigned number, Index mask) {
  const auto half = [&](unsigned position) {
    const int below = __popcll(mask & low_bits(static_cast<int>(position)));
    return __ballot_sync(~0U, (mask >> position & Index{number} >> below & 1) != 0);
  };
  const unsigned lane = threadIdx.x % kLanes;
  return half(lane) | Index{half(lane + kLanes)} << kLanes;
}

// The amplitudes that one thread moves between global and shared memory, 16 bytes at a time. The
// bits of a cell are, from the lowest: within those 16 bytes, the thread, and the access.
template <class Tile>
struct Share {
  using Amp = typename Tile::Amp;
  static constexpr int kThreadBits = Tile::kWarpBits + kLaneBits;
  static constexpr int kPerAccess = 1 << Tile::kVectorBits;
  static constexpr int kAccessBits = Tile::kRegisterBits - Tile::kVectorBits;
  static constexpr int kCount = 1 << Tile::kRegisterBits;

  Amp values[kCount];

  __device__ __forceinline__ static Index first_address(const TileCode& code, unsigned tile) {
    return warp_deposit(tile, code.outer_mask) ^
           combine_first<kThreadBits>(code.addresses.data() + Tile::kVectorBits, threadIdx.x);
  }

  __device__ __forceinline__ static Index offset(const TileCode& code, int value) {
    return combine_first<kAccessBits>(code.addresses.data() + Tile::kVectorBits + kThreadBits,
                                      value / kPerAccess);
  }

  __device__ __forceinline__ void load(const Amp* state, const TileCode& code) {
    const Index first = first_address(code, blockIdx.x);
#pragma unroll
    for (int i = 0; i < kCount; i += kPerAccess) {
      const Index address = first ^ offset(code, i);
      uint4 raw{};
      if (address < code.live_end) {
        asm volatile("ld.global.L1::no_allocate.v4.u32 {%0, %1, %2, %3}, [%4];"
                     : "=r"(raw.x), "=r"(raw.y), "=r"(raw.z), "=r"(raw.w)
                     : "l"(state + address));
      }
      memcpy(&values[i], &raw, sizeof raw);
    }
    if (code.live_end == 0 && code.holds_origin && first == 0) values[0].x = 1;
  }

  __device__ __forceinline__ void store(Amp* state, const TileCode& code) const {
    const Index first = first_address(code, blockIdx.x);
#pragma unroll
    for (int i = 0; i < kCount; i += kPerAccess) {
      uint4 raw;
      memcpy(&raw, &values[i], sizeof raw);
      __stcg(reinterpret_cast<uint4*>(state + (first ^ offset(code, i))), raw);
    }
  }

  __device__ __forceinline__ void put(const TileCode& code) const {
    const std::uint32_t* swizzle = code.swizzle.data() + Tile::kVectorBits;
    const std::uint32_t first = combine_first<kThreadBits>(swizzle, threadIdx.x);
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      Tile::cell(first ^ combine_first<Tile::kVectorBits>(code.swizzle.data(), i) ^
                 combine_first<kAccessBits>(swizzle + kThreadBits, i / kPerAccess)) = values[i];
    }
  }

  // Waits for the last step.
  __device__ __forceinline__ void take(const Tile& tile, const Layout& layout) {
    const std::uint32_t first = tile.template first_word<false>(layout).cell;
    std::uint32_t bytes[Tile::kRegisterBits];
#pragma unroll
    for (int b = 0; b < Tile::kRegisterBits; ++b) bytes[b] = __ldg(&layout.registers[b].cell);
    __syncthreads();
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      values[i] = Tile::cell(first ^ combine_first<Tile::kRegisterBits>(bytes, i));
    }
  }

  // The squared norm of the whole tile. Holds a barrier.
  __device__ __forceinline__ float tile_norm(float (&of_warp)[1 << Tile::kWarpBits]) const {
    float parts[4] = {};
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      parts[i % 4] = fmaf(values[i].x, values[i].x, fmaf(values[i].y, values[i].y, parts[i % 4]));
    }
    const float own = warp_sum((parts[0] + parts[1]) + (parts[2] + parts[3]));
    if (Tile::lane() == 0) of_warp[threadIdx.x / kLanes] = own;
    __syncthreads();
    float sum = 0;
#pragma unroll
    for (const float part : of_warp) sum += part;
    return sum;
  }

  __device__ __forceinline__ void scale(float factor) {
#pragma unroll
    for (Amp& value : values) value = {value.x * factor, value.y * factor};
  }
};

// Asks the L2 cache for a tile that a later block will load.
template <class Tile>
__device__ __forceinline__ void prefetch(const typename Tile::Amp* state, const TileCode& code) {
  const unsigned tile = blockIdx.x + code.prefetch_distance;
  if (code.prefetch_mode == 0 || tile >= gridDim.x) return;
  constexpr int kThreadBits = Tile::kWarpBits + kLaneBits;
  const auto run = [&]<int kRunBits>() {
    const Index first = warp_deposit(tile, code.outer_mask) ^
                        combine_first<kThreadBits>(code.addresses.data() + kRunBits, threadIdx.x);
#pragma unroll
    for (int i = 0; i < 1 << (Tile::kRegisterBits - kRunBits); ++i) {
      const Index address = first ^ combine_first<Tile::kRegisterBits - kRunBits>(
                                        code.addresses.data() + kRunBits + kThreadBits, i);
      if (address < code.live_end) {
#if __CUDA_ARCH__ >= 900
        if (code.prefetch_mode == 3) {
          asm volatile("cp.async.bulk.prefetch.L2.global [%0], 128;" ::"l"(state + address));
          continue;
        }
#endif
        asm volatile("prefetch.global.L2 [%0];" ::"l"(state + address));
      }
    }
  };
  if (code.prefetch_mode == 2) {
    run.template operator()<Tile::kVectorBits + 2>();
  } else {
    run.template operator()<Tile::kVectorBits + 3>();
  }
}

template <class Tile>
__device__ __forceinline__ void run_step(const Tile& tile, const StepCode& step) {
  const auto kind = static_cast<StepKind>(__ldg(reinterpret_cast<const unsigned*>(&step.kind)));
  if (kind == StepKind::kTensor) return TensorStep<Tile>(tile, step).run();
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

template <class Tile, int kBlocks>
__global__ void __launch_bounds__(kLanes << Tile::kWarpBits, kBlocks)
    tile_kernel(typename Tile::Amp* state, const std::byte* blob, std::size_t rows,
                const __grid_constant__ TileCode code) {
  __shared__ float norms[2][1 << Tile::kWarpBits];
  const std::size_t row = block_row();
  if (row >= rows) return;
  const auto* steps = reinterpret_cast<const StepCode*>(blob + sizeof(Layout));
  const Tile tile(reinterpret_cast<const std::byte*>(steps + code.steps) + row * code.row_bytes);
  state += row * code.row_amplitudes;

  Share<Tile> share;
  share.load(state, code);
  [[maybe_unused]] float norm = 0;
  if constexpr (Tile::kSingle) {
    // Unitary steps keep the norm, so no amplitude outgrows it. A power of two brings it just under
    // the largest half, which leaves the most room below.
    if (code.rescale) {
      norm = share.tile_norm(norms[0]);
      constexpr unsigned kExponent = 0x7f800000;
      share.scale(__uint_as_float(__float_as_uint(60000 * rsqrtf(norm + 1e-35F)) & kExponent));
    }
  }
  share.put(code);

  const unsigned when = max(0, static_cast<int>(code.steps) - code.prefetch_step);
#pragma unroll 1
  for (std::uint32_t step = 0; step < code.steps; ++step) {
    if (step == when) prefetch<Tile>(state, code);
    run_step(tile, steps[step]);
  }

  share.take(tile, *reinterpret_cast<const Layout*>(blob));
  if constexpr (Tile::kSingle) {
    // This undoes the scaling, and returns the 1e-7 of the norm that each truncating MMA lost.
    if (code.rescale) {
      const float scaled = share.tile_norm(norms[1]);
      share.scale(scaled > 0 ? static_cast<float>(sqrt(static_cast<double>(norm) / scaled)) : 0);
    }
  }
  share.store(state, code);
}

template <Precision kPrecision, int kTileBits, int kThreadBits, int kBlocks>
struct Build {
  using Own = Tile<kPrecision, kTileBits, kThreadBits>;
  static constexpr Geometry kGeometry = Own::kGeometry;
  static constexpr auto kKernel = tile_kernel<Own, kBlocks>;
};

template <class Visit>
void for_each_build(Visit visit) {
  visit(Build<Precision::kSingle, 13, 7, 3>{});
  visit(Build<Precision::kDouble, 12, 7, 3>{});
  visit(Build<Precision::kSingle, 12, 7, 4>{});
  visit(Build<Precision::kDouble, 11, 7, 4>{});
#ifdef QSTRIDE_TUNE
  visit(Build<Precision::kSingle, 13, 8, 2>{});
  visit(Build<Precision::kDouble, 12, 8, 2>{});
#endif
}

}  // namespace

void load_tile_kernels() {
  for_each_build([]<class Chosen>(Chosen) {
    check(cudaFuncSetAttribute(Chosen::kKernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               Chosen::kGeometry.tile_bytes()),
          "loading the tile kernel");
  });
}

void launch_tiles(const Geometry& geometry, const TileCode& code, const Launch& launch) {
  const dim3 grid = launch.grid(geometry.tile_bits);
  for_each_build([&]<class Chosen>(Chosen) {
    if (Chosen::kGeometry != geometry) return;
    Chosen::kKernel<<<grid, 1U << geometry.thread_bits, geometry.tile_bytes(), launch.stream>>>(
        static_cast<typename Chosen::Own::Amp*>(launch.state), launch.blob, launch.rows, code);
  });
  check(cudaGetLastError(), "launching a pass");
}

}  // namespace qstride::kernels::cuda
