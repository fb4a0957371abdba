// The inner product in one read of both states. A thread block spans the first columns, so it reads
// whole runs of each state, in whatever order, and needs no shared memory to match them.
#include <algorithm>
#include <numeric>
#include <vector>

#include "kernels/cuda/amplitude.cuh"
#include "kernels/cuda/measures.h"
#include "kernels/cuda/pool.cuh"
#include "kernels/cuda/readout.cuh"
#include "kernels/run_order.h"

namespace qstride::kernels::cuda {
namespace {

// The columns number a block's threads, the pairs that a thread loads at once, the blocks, and the
// rounds of a loop.
constexpr int kDotThreadBits = std::bit_width(kReadoutThreads) - 1;
constexpr int kDotAtOnceBits = 2;
constexpr int kDotTileBits = kDotThreadBits + kDotAtOnceBits;
constexpr int kMostDotBlockBits = 9;

template <class Amp>
struct DotSide {
  const Amp* state;
  Index origin;
  Masks columns;
};

template <class Bra, class Ket>
__global__ void __launch_bounds__(kReadoutThreads, 4)
    dot_parts(const __grid_constant__ DotSide<Bra> bra, const __grid_constant__ DotSide<Ket> ket,
              int round_bits, double2* parts) {
  const Index item = Index{blockIdx.x} << kDotTileBits | threadIdx.x;
  Index in_bra = bra.origin ^ bra.columns.combine(item);
  Index in_ket = ket.origin ^ ket.columns.combine(item);
  double2 sum{};
  for (Index round = 1; round <= bit(round_bits); ++round) {
    Bra bras[1 << kDotAtOnceBits];
    Ket kets[1 << kDotAtOnceBits];
#pragma unroll
    for (unsigned i = 0; i < 1 << kDotAtOnceBits; ++i) {
      bras[i] = __ldg(bra.state + (in_bra ^ combine_first<kDotAtOnceBits>(
                                                bra.columns.items + kDotThreadBits, i)));
      kets[i] = __ldg(ket.state + (in_ket ^ combine_first<kDotAtOnceBits>(
                                                ket.columns.items + kDotThreadBits, i)));
    }
#pragma unroll
    for (unsigned i = 0; i < 1 << kDotAtOnceBits; ++i) {
      if ((item | i << kDotThreadBits) >= bit(bra.columns.count)) continue;
      add_product(sum, double2{bras[i].x, -bras[i].y}, double2{kets[i].x, kets[i].y});
    }
    const int column =
        kDotTileBits + kMostDotBlockBits + __ffsll(static_cast<long long>(round)) - 1;
    in_bra ^= bra.columns.items[column];
    in_ket ^= ket.columns.items[column];
  }
  __shared__ double2 of_warps[kReadoutThreads / kLanes];
  sum = {warp_sum(sum.x), warp_sum(sum.y)};
  if (threadIdx.x % kLanes == 0) of_warps[threadIdx.x / kLanes] = sum;
  __syncthreads();
  if (threadIdx.x != 0) return;
  sum = {};
  for (const double2 part : of_warps) sum = {sum.x + part.x, sum.y + part.y};
  parts[blockIdx.x] = sum;
}

template <class Visit>
void with_side(const AmplitudeRange& side, const Vectors& columns, Visit visit) {
  with_amplitudes(side.precision, const_cast<void*>(side.amplitudes), [&]<class Amp>(Amp* state) {
    visit(DotSide<Amp>{state, side.range.origin, Masks(columns)});
  });
}

}  // namespace

Complex dot(const AmplitudeRange& bra, const AmplitudeRange& ket) {
  const auto own_stream = static_cast<cudaStream_t>(stream());
  const OnCard card;
  Vectors bra_columns;
  Vectors ket_columns;
  bra_columns.append(bra.range.columns);
  ket_columns.append(ket.range.columns);
  order_by_runs(bra_columns, ket_columns);
  const int beyond_tile = std::max(0, bra_columns.size() - kDotTileBits);
  const int block_bits = std::min(beyond_tile, kMostDotBlockBits);
  std::vector<Complex> parts(bit(block_bits));
  const auto on_card = borrow(parts.size() * sizeof(Complex), own_stream);
  with_side(bra, bra_columns, [&](const auto& bras) {
    with_side(ket, ket_columns, [&](const auto& kets) {
      dot_parts<<<parts.size(), kReadoutThreads, 0, own_stream>>>(
          bras, kets, beyond_tile - block_bits, reinterpret_cast<double2*>(on_card.get()));
    });
  });
  check(cudaGetLastError(), "summing an overlap");
  copy(parts.data(), on_card.get(), parts.size() * sizeof(Complex));
  return std::accumulate(parts.begin(), parts.end(), Complex());
}

}  // namespace qstride::kernels::cuda
