// Marginal probabilities, summed in a fixed order so that they are the same on every run.
#include <algorithm>
#include <bit>

#include "kernels/cuda/amplitude.cuh"
#include "kernels/cuda/program.h"
#include "kernels/cuda/readout.cuh"

namespace qstride::kernels::cuda {
namespace {

// Fewer threads than this leave memory idle.
constexpr int kFullGridBits = 18;

// A thread sums over the `loop` columns; lanes that differ in `summed_lanes` then add up. `slots`
// gives what each thread bit adds to the number of the partial sum.
template <class Amp>
__global__ void partial_sums(const Amp* state, Index origin, const __grid_constant__ Masks threads,
                             const __grid_constant__ Masks slots,
                             const __grid_constant__ Masks loop, unsigned summed_lanes,
                             double* partials) {
  const std::size_t thread = thread_number();
  const bool active = thread < bit(threads.count);
  double sum = 0;
  if (active) {
    constexpr int kAtOnceBits = 3;
    Index address = origin ^ threads.combine(thread);
    for (Index round = 1; (round - 1) << kAtOnceBits < bit(loop.count); ++round) {
      Amp values[1 << kAtOnceBits];
#pragma unroll
      for (unsigned i = 0; i < 1 << kAtOnceBits; ++i) {
        const Index offset = combine_first<kAtOnceBits>(loop.items, i);
        values[i] = i < bit(loop.count) ? state[address ^ offset] : Amp{};
      }
#pragma unroll
      for (const Amp value : values) sum += probability(value);
      address ^= loop.items[kAtOnceBits + __ffsll(static_cast<long long>(round)) - 1];
    }
  }
  for (unsigned distance = 1; distance < kLanes; distance *= 2) {
    if ((summed_lanes & distance) != 0) sum += __shfl_xor_sync(~0U, sum, distance);
  }
  if (active && (thread & summed_lanes) == 0) partials[slots.combine(thread)] = sum;
}

// A warp adds the 2^parts_bits partial sums of one outcome.
__global__ void total_sums(const double* partials, int parts_bits, std::size_t count, double* out) {
  const std::size_t outcome = thread_number() / kLanes;
  if (outcome >= count) return;
  double sum = 0;
  for (Index part = threadIdx.x % kLanes; part < bit(parts_bits); part += kLanes) {
    sum += partials[outcome << parts_bits | part];
  }
  sum = warp_sum(sum);
  if (threadIdx.x % kLanes == 0) out[outcome] = sum;
}

}  // namespace

void add_parts(Queue& queue, const double* partials, int parts_bits, std::size_t count,
               double* out) {
  total_sums<<<blocks_for(count * kLanes), kReadoutThreads, 0, queue.stream()>>>(
      partials, parts_bits, count, out);
  check(cudaGetLastError(), "adding partial sums");
}

void marginal(Queue& queue, Amplitudes state, const AffineRange& range, Index kept,
              std::span<double> out, int host_threads) {
  // The highest kept columns count batches, the first columns of all are lanes, and summed columns
  // get threads of their own only until the card is full.
  constexpr int kBatchBits = std::bit_width(Queue::kBatchBytes / sizeof(double)) - 1;
  const int kept_bits = std::min(std::popcount(kept), kBatchBits);
  const auto summed_lanes = static_cast<unsigned>(
      ~kept & low_bits(std::min(kLaneBits, static_cast<int>(range.columns.size()))));
  const int summed_beyond_lanes =
      static_cast<int>(range.columns.size()) - std::popcount(kept | summed_lanes);
  const int parts_bits =
      std::clamp(kFullGridBits - kept_bits - std::popcount(summed_lanes), 0, summed_beyond_lanes);

  Vectors threads;
  Vectors slots;
  Vectors loop;
  Vectors batches;
  int outcome_bit = 0;
  int part_bit = 0;
  for (int i = 0; i < std::ssize(range.columns); ++i) {
    const bool is_kept = flips(kept, bit(i));
    if (is_kept ? outcome_bit == kept_bits : i >= kLaneBits && part_bit == parts_bits) {
      (is_kept ? batches : loop).push_back(range.columns[i]);
      continue;
    }
    threads.push_back(range.columns[i]);
    slots.push_back(is_kept         ? bit(parts_bits + outcome_bit++)
                    : i < kLaneBits ? 0
                                    : bit(part_bit++));
  }

  auto* partials = reinterpret_cast<double*>(queue.scratch());
  const auto produce = [&](auto first, auto count, void* to) {
    with_amplitudes(state.precision, state.data, [&](const auto* amplitudes) {
      partial_sums<<<blocks_for(bit(threads.size())), kReadoutThreads, 0, queue.stream()>>>(
          amplitudes, range.origin ^ combine(batches, first >> kept_bits), Masks(threads),
          Masks(slots), Masks(loop), summed_lanes,
          parts_bits > 0 ? partials : static_cast<double*>(to));
    });
    check(cudaGetLastError(), "summing probabilities");
    if (parts_bits > 0) add_parts(queue, partials, parts_bits, count, static_cast<double*>(to));
  };
  queue.download(out.size(), sizeof(double), out.data(), produce, host_threads);
}

}  // namespace qstride::kernels::cuda
