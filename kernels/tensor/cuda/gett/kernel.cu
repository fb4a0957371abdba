#include <algorithm>

#include "kernels/tensor/cuda/gett/kernel.cuh"
#include "kernels/tensor/cuda/gett/load.cuh"
#include "kernels/tensor/cuda/gett/store.cuh"
#include "kernels/tensor/cuda/gett/warp_group.cuh"

namespace qstride::kernels::tensor::cuda::gett {
namespace {

constexpr int kWorkers = 32 << kWarpBits;
constexpr int kThreads = kWorkers + kLoaders;
constexpr std::size_t kTableBytes = 8 << 10;  // The ring and the loaders' lines.

// Where a kernel cannot run, its launch bound tells the host so.
template <class Arithmetic>
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
constexpr bool kCanRun = true;
#else
constexpr bool kCanRun = !std::is_same_v<Arithmetic, WarpGroups>;
#endif

template <class Arithmetic>
__device__ __forceinline__ void multiply(const Code& code, Semiring semiring, Ring& ring,
                                         const Target<typename Arithmetic::Real>& target) {
  // The shuffle shows the compiler that what depends on the warp is uniform.
  const std::uint32_t warp = __shfl_sync(~0U, threadIdx.x / 32, 0);
  const std::uint32_t lane = threadIdx.x % 32;
  Arithmetic sums(code, semiring, warp, lane);
  Turn turn;
  for (Deal deal; deal.number() < code.items; deal.advance()) {
    const Item item = code.item(deal.number());
    Extent extent{code.fragments(kA, warp, item), code.fragments(kB, warp, item), 0};
    if (extent.column_fragments == 0 || extent.row_fragments == 0) extent = {};
    sums.start();
#pragma unroll 1
    for (std::uint32_t step = item.first_step; step < item.last_step; ++step) {
      extent.depth = code.depth_from(step);
      ring.full[turn.stage].wait(turn.parity);
      sums.add(turn, extent);
      __syncwarp();
      if (lane == 0) ring.empty[turn.stage].arrive();
      turn.advance(code.stages);
    }
    sums.finish();
    Store<Arithmetic>(code, item, extent, warp, lane)(sums, target);
  }
}

template <class Arithmetic>
__global__ void __launch_bounds__(kCanRun<Arithmetic> ? kThreads : 32, 1)
    contract_tiles(const __grid_constant__ Code code, Semiring semiring, const void* a,
                   const void* b,
                   const __grid_constant__ Target<typename Arithmetic::Real> target) {
  __shared__ Ring ring;
  if (threadIdx.x < kMaxStages) {
    ring.full[threadIdx.x].start(kLoaders);
    ring.empty[threadIdx.x].start(1 << kWarpBits);
  }
  __syncthreads();
  // Each thread starts with 168 registers, and 64 double sums alone take 128.
  if (threadIdx.x >= kWorkers) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    asm volatile("setmaxnreg.dec.sync.aligned.u32 72;");
#endif
    load<sizeof(typename Arithmetic::Stored)>(code, a, b, ring, threadIdx.x - kWorkers);
  } else {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    asm volatile("setmaxnreg.inc.sync.aligned.u32 216;");
#endif
    if constexpr (kCanRun<Arithmetic>) multiply<Arithmetic>(code, semiring, ring, target);
  }
}

template <class Arithmetic>
void launch_as(const Code& code, Semiring semiring, const Device& device, const Call& call) {
  using Real = typename Arithmetic::Real;
  const auto narrow = [&](Operand operand) {
    const std::complex<double> scale = call.scales[operand];
    return Complex<Real>{static_cast<Real>(scale.real()), static_cast<Real>(scale.imag())};
  };
  constexpr auto kKernel = contract_tiles<Arithmetic>;
  constexpr const char* kActivity = "launching a contraction";
  check(cudaFuncSetAttribute(kKernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             static_cast<int>(device.shared_bytes - kTableBytes)),
        kActivity);
  kKernel<<<std::min<std::uint32_t>(code.items, device.multiprocessors), kThreads,
            code.shared_bytes(), stream_of(call.execution)>>>(
      code, semiring, call.inputs[kA], call.inputs[kB],
      {call.inputs[kC], call.output, narrow(kA), narrow(kC)});
  check(cudaGetLastError(), kActivity);
}

template <class Stored>
void launch_on(const Code& code, Semiring semiring, const Device& device, const Call& call) {
  if (semiring == Semiring::kPlusTimes) {
    launch_as<PlusTimes<Stored>>(code, semiring, device, call);
  } else {
    launch_as<Tropical<Stored>>(code, semiring, device, call);
  }
}

}  // namespace

Limits limits_of(const Device& device) {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, contract_tiles<WarpGroups>), "loading a kernel");
  return {device.multiprocessors, device.shared_bytes - kTableBytes,
          attributes.maxThreadsPerBlock >= kThreads};
}

void launch(const Code& code, Type type, Semiring semiring, const Device& device,
            const Call& call) {
  if (code.warp_groups) return launch_as<WarpGroups>(code, semiring, device, call);
  if (real_type(type) == Type::kFloat64) return launch_on<double>(code, semiring, device, call);
  if (real_type(type) == Type::kFloat32) return launch_on<float>(code, semiring, device, call);
  launch_on<__half>(code, semiring, device, call);
}

}  // namespace qstride::kernels::tensor::cuda::gett
