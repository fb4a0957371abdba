// Sampling: one read of the state weighs its chunks; a shot then finds its chunk by bisection and
// reads only that. Weights are fixed-point, since a scan of floats depends on its timing. The
// scan runs through all rows and wraps around, which leaves its differences right.
#include <thrust/binary_search.h>
#include <thrust/execution_policy.h>

#include <algorithm>
#include <cub/device/device_scan.cuh>

#include "kernels/cuda/amplitude.cuh"
#include "kernels/cuda/readout.cuh"
#include "kernels/random.h"

namespace qstride::kernels::cuda {
namespace {

using Weight = unsigned long long;

constexpr double kUnitWeight = 0x1p60;
constexpr int kMostChunksBits = 23;
constexpr std::size_t kWeightBytes = sizeof(Weight) << kMostChunksBits;

// So many lanes share a chunk. They take turns at its 16-byte pieces, eight pieces at a time.
constexpr int kTeam = 8;
constexpr int kPiecesAtOnce = 8;

template <class Amp>
struct alignas(16) Piece {
  static constexpr int kSize = 16 / sizeof(Amp);
  Amp amplitudes[kSize];
};

template <class Amp>
struct Chunks {
  const Amp* state;
  int bits;      // Of the amplitudes in one.
  int row_bits;  // Of the chunks in a row.
  int address_bits;

  // Calls `visit` with the address and probability of each of this lane's amplitudes.
  template <class Visit>
  __device__ __forceinline__ void for_own(Index chunk, Visit visit) const {
    constexpr int kStride = kTeam * Piece<Amp>::kSize;
    const Amp* row = state + (chunk >> row_bits << address_bits);
    const Index begin =
        ((chunk & low_bits(row_bits)) << bits) + threadIdx.x % kTeam * Piece<Amp>::kSize;
    for (Index at = begin; at < begin + bit(bits); at += kPiecesAtOnce * kStride) {
      Piece<Amp> pieces[kPiecesAtOnce];
#pragma unroll
      for (int i = 0; i < kPiecesAtOnce; ++i) {
        pieces[i] = *reinterpret_cast<const Piece<Amp>*>(row + at + i * kStride);
      }
#pragma unroll
      for (int i = 0; i < kPiecesAtOnce * Piece<Amp>::kSize; ++i) {
        const int piece = i / Piece<Amp>::kSize;
        const int within = i % Piece<Amp>::kSize;
        visit(at + piece * kStride + within, probability(pieces[piece].amplitudes[within]));
      }
    }
  }

  __device__ __forceinline__ double own_sum(Index chunk) const {
    double sum = 0;
    for_own(chunk, [&](Index, double p) { sum += p; });
    return sum;
  }
};

// The sum over this lane and the lower ones of its team.
__device__ __forceinline__ double team_prefix(double value) {
#pragma unroll
  for (int distance = 1; distance < kTeam; distance *= 2) {
    const double lower = __shfl_up_sync(~0U, value, distance, kTeam);
    if (threadIdx.x % kTeam >= distance) value += lower;
  }
  return value;
}

template <class Amp>
__global__ void weigh(Chunks<Amp> chunks, Weight* weights) {
  const Index chunk = thread_number() / kTeam;
  const double total = team_prefix(chunks.own_sum(chunk));
  if (threadIdx.x % kTeam == kTeam - 1) weights[chunk] = __double2ull_rn(total * kUnitWeight);
}

template <class Amp>
__global__ void draw(Chunks<Amp> chunks, const Weight* ends, const std::size_t* row_ends,
                     std::size_t rows, std::uint64_t seed, std::size_t first, std::size_t count,
                     const __grid_constant__ Masks outcome, std::uint64_t* out) {
  const std::size_t shot = thread_number() / kTeam;
  const Index row =
      thrust::upper_bound(thrust::seq, row_ends, row_ends + rows - 1, first + shot) - row_ends;
  const Weight* own_ends = ends + (row << chunks.row_bits);
  const Weight* last = own_ends + low_bits(chunks.row_bits);
  const Weight before = row == 0 ? 0 : own_ends[-1];
  const Weight target =
      __umul64hi(static_cast<Weight>(uniform(seed, first + shot) * 0x1p64), *last - before);
  const auto is_below = [before](Weight value, Weight end) { return value < end - before; };
  const Index chunk = thrust::upper_bound(thrust::seq, own_ends, last, target, is_below) - ends;
  const double within =
      static_cast<double>(before + target - (chunk == 0 ? 0 : ends[chunk - 1])) / kUnitWeight;

  // The last amplitude that is not zero and starts at or before the target wins, so that rounding
  // can neither pick an empty one nor run off the end.
  const double own = chunks.own_sum(chunk);
  const double lower = __shfl_up_sync(~0U, team_prefix(own), 1, kTeam);
  double start = threadIdx.x % kTeam == 0 ? 0 : lower;
  const unsigned rivals = __ballot_sync(~0U, own > 0 && start <= within) >> threadIdx.x % 32;
  if ((rivals & low_bits(kTeam - threadIdx.x % kTeam)) != 1 || shot >= count) return;
  Index drawn = 0;
  chunks.for_own(chunk, [&](Index address, double p) {
    if (p > 0 && start <= within) drawn = address;
    start += p;
  });
  std::uint64_t bits = 0;
  for (int b = 0; b < outcome.count; ++b) {
    bits |= std::uint64_t{__popcll(outcome.items[b] & (drawn | kNegated)) & 1U} << b;
  }
  out[shot] = bits;
}

}  // namespace

void sample(Queue& queue, Amplitudes state, RowShots shots, int live_bits, std::uint64_t seed,
            std::span<const Parity> outcome, std::span<std::uint64_t> out, int threads) {
  with_amplitudes(state.precision, state.data, [&]<class Amp>(Amp* amplitudes) {
    constexpr int kLeastBits =
        std::bit_width(unsigned{kTeam * kPiecesAtOnce * Piece<Amp>::kSize}) - 1;
    const std::size_t rows = std::max<std::size_t>(shots.ends.size(), 1);
    const int all_bits = live_bits + static_cast<int>(std::bit_width(rows - 1));
    const int bits = std::max(kLeastBits, all_bits - kMostChunksBits);
    const Chunks<Amp> chunks{amplitudes, bits, live_bits - bits, shots.address_bits};
    // The smallest tile has 32 chunks, so they fill whole blocks.
    const Index chunk_count = rows << chunks.row_bits;
    auto* weights = reinterpret_cast<Weight*>(queue.scratch());
    weigh<<<blocks_for(chunk_count * kTeam), kReadoutThreads, 0, queue.stream()>>>(chunks, weights);
    check(cudaGetLastError(), "sampling");
    std::size_t spare_bytes = Queue::kScratchBytes - kWeightBytes;
    check(cub::DeviceScan::InclusiveSum(queue.scratch() + kWeightBytes, spare_bytes, weights,
                                        static_cast<int>(chunk_count), queue.stream()),
          "sampling");
    // The scan is done with its spare bytes by the time that these arrive.
    auto* row_ends = reinterpret_cast<std::size_t*>(queue.scratch() + kWeightBytes);
    if (rows > 1) {
      check(cudaMemcpyAsync(row_ends, shots.ends.data(), shots.ends.size_bytes(),
                            cudaMemcpyHostToDevice, queue.stream()),
            "sampling");
    }
    const auto produce = [&](auto first, auto count, void* to) {
      draw<<<blocks_for(count * kTeam), kReadoutThreads, 0, queue.stream()>>>(
          chunks, weights, row_ends, rows, seed, first, count, Masks(outcome),
          static_cast<std::uint64_t*>(to));
      check(cudaGetLastError(), "sampling");
    };
    queue.download(out.size(), sizeof out[0], out.data(), produce, threads);
  });
}

}  // namespace qstride::kernels::cuda
