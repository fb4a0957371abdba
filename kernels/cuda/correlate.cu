// Sums correlations as pairing.h describes, in a fixed order. A thread block takes one part of the
// pairs of one group and row, 2^10 pairs at a time. Neighbouring blocks take the same part of
// different groups, so that they meet in the L2 cache. In a large state, surveys take most groups.
#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "kernels/cuda/amplitude.cuh"
#include "kernels/cuda/readout.cuh"
#include "kernels/pairing.h"

namespace qstride::kernels::cuda {
namespace {

constexpr int kPairBits = 10;  // Twice as many amplitudes are the smallest tile of any card.
constexpr unsigned kPairs = 1 << kPairBits;
constexpr unsigned kPairThreads = 128;
constexpr unsigned kOwnPairs = kPairs / kPairThreads;
constexpr unsigned kOwnTerms = Pairing::kMostTerms / kPairThreads;
constexpr int kMostPartsBits = 12;
constexpr std::size_t kMostPartials = std::size_t{Pairing::kMostTerms} << kMostPartsBits;

// The padding keeps banks apart when each thread reads 16 neighbours.
__device__ __forceinline__ unsigned padded(unsigned cell) { return cell + cell / 16; }

template <unsigned kCount>
__device__ __forceinline__ void transform(double (&values)[kCount]) {
#pragma unroll
  for (unsigned half = 1; half < kCount; half *= 2) {
#pragma unroll
    for (unsigned i = 0; i < kCount; ++i) {
      if ((i & half) != 0) continue;
      const double other = values[i + half];
      values[i + half] = values[i] - other;
      values[i] += other;
    }
  }
}

template <unsigned kCount>
__device__ __forceinline__ void transform(double* cells, unsigned first, unsigned stride) {
  double values[kCount];
#pragma unroll
  for (unsigned i = 0; i < kCount; ++i) values[i] = cells[padded(first + i * stride)];
  transform(values);
#pragma unroll
  for (unsigned i = 0; i < kCount; ++i) cells[padded(first + i * stride)] = values[i];
}

struct PairJob {
  const PairGroup* groups;
  const PairTerm* terms;  // From a multiple of kMostTerms on.
  unsigned group_count;
  unsigned term_count;
  int address_bits;
  int part_bits;  // Of the pairs in one part.
  int parts_bits;
  double* partials;  // By row, term and part.
};

template <class Amp>
__global__ __launch_bounds__(kPairThreads) void correlate_parts(const Amp* state, PairJob job) {
  __shared__ double cells[2 * kPairs + 2 * kPairs / 16];
  const PairGroup group = job.groups[blockIdx.x % job.group_count];
  const Index part = blockIdx.x / job.group_count & low_bits(job.parts_bits);
  const Index row = blockIdx.x / job.group_count >> job.parts_bits;
  const unsigned first = group.first % Pairing::kMostTerms;
  const unsigned thread = threadIdx.x;
  state += row << job.address_bits;
  double sums[kOwnTerms] = {};
  for (Index base = part << job.part_bits; base < (part + 1) << job.part_bits; base += kPairs) {
    Amp ends[kOwnPairs][2];
#pragma unroll
    for (unsigned i = 0; i < kOwnPairs; ++i) {
      const Index address = group.address(base + i * kPairThreads + thread);
      ends[i][0] = state[address];
      ends[i][1] = state[address ^ group.step];
    }
    double values[2][kOwnPairs];
#pragma unroll
    for (unsigned i = 0; i < kOwnPairs; ++i) {
      const auto numbers = group.numbers(ends[i][0].x, ends[i][0].y, ends[i][1].x, ends[i][1].y);
      values[0][i] = numbers[0];
      values[1][i] = numbers[1];
    }
    // The bits of a pair's number are transformed in three rounds: 7 to 9, 4 to 6, and 0 to 3.
    transform(values[0]);
    transform(values[1]);
    __syncthreads();
#pragma unroll
    for (unsigned i = 0; i < 2 * kOwnPairs; ++i) {
      cells[padded(i * kPairThreads + thread)] = values[i / kOwnPairs][i % kOwnPairs];
    }
    __syncthreads();
    transform<8>(cells, thread / 16 * 128 + thread % 16, 16);
    transform<8>(cells, thread / 16 * 128 + thread % 16 + kPairs, 16);
    __syncthreads();
    transform<16>(cells, thread * 16, 1);
    __syncthreads();
#pragma unroll
    for (unsigned i = 0; i < kOwnTerms; ++i) {
      if (i * kPairThreads + thread >= group.count) break;
      const PairTerm term = job.terms[first + i * kPairThreads + thread];
      const double sum = cells[padded(term.odd * kPairs + term.sign % kPairs)];
      sums[i] += __popcll(term.sign & (base | kNegated)) % 2 != 0 ? -sum : sum;
    }
  }
#pragma unroll
  for (unsigned i = 0; i < kOwnTerms; ++i) {
    const unsigned term = i * kPairThreads + thread;
    if (term >= group.count) break;
    job.partials[(row * job.term_count + first + term) << job.parts_bits | part] = sums[i];
  }
}

template <class T>
const T* send(Queue& queue, std::byte* to, std::span<const T> items) {
  check(
      cudaMemcpyAsync(to, items.data(), items.size_bytes(), cudaMemcpyHostToDevice, queue.stream()),
      "sending an observable");
  return reinterpret_cast<const T*>(to);
}

// Those at the given places.
void correlate_pairs(Queue& queue, Amplitudes state, int address_bits, int live_bits,
                     std::span<const Correlation> all, std::span<const std::uint32_t> places,
                     std::span<double> out) {
  std::vector<Correlation> correlations;
  for (const std::uint32_t place : places) correlations.push_back(all[place]);
  const Pairing pairing(correlations, live_bits);
  const std::size_t count = correlations.size();
  const std::size_t rows = out.size() / all.size();
  const int parts_bits = std::clamp(live_bits - 1 - kPairBits - 2, 0, kMostPartsBits);
  std::byte* const group_room = queue.scratch() + kMostPartials * sizeof(double);
  std::byte* const term_room = group_room + Pairing::kMostTerms * sizeof(PairGroup);
  std::vector<double> sums;
  auto group = pairing.groups.begin();
  for (std::size_t first = 0; first < count; first += Pairing::kMostTerms) {
    const auto terms =
        std::span(pairing.terms)
            .subspan(first, std::min<std::size_t>(count - first, Pairing::kMostTerms));
    const auto end = std::find_if(group, pairing.groups.end(), [&](const PairGroup& later) {
      return later.first >= first + terms.size();
    });
    const std::span groups(std::exchange(group, end), end);
    const PairJob job{send(queue, group_room, groups),
                      send(queue, term_room, terms),
                      static_cast<unsigned>(groups.size()),
                      static_cast<unsigned>(terms.size()),
                      address_bits,
                      live_bits - 1 - parts_bits,
                      parts_bits,
                      reinterpret_cast<double*>(queue.scratch())};
    const std::size_t rows_at_once =
        std::min(kMostPartials >> parts_bits, Queue::kBatchBytes / sizeof(double)) / terms.size();
    for (std::size_t row = 0; row < rows; row += rows_at_once) {
      const std::size_t some = std::min(rows_at_once, rows - row);
      sums.resize(some * terms.size());
      queue.download(sums.size(), sizeof(double), sums.data(), [&](auto, auto, void* to) {
        with_amplitudes(state.precision, state.data, [&](const auto* amplitudes) {
          correlate_parts<<<static_cast<unsigned>(some * groups.size() << parts_bits), kPairThreads,
                            0, queue.stream()>>>(amplitudes + (row << address_bits), job);
        });
        check(cudaGetLastError(), "summing an observable");
        add_parts(queue, job.partials, parts_bits, sums.size(), static_cast<double*>(to));
      });
      for (std::size_t i = 0; i < sums.size(); ++i) {
        out[(row + i / terms.size()) * all.size() + places[terms[i % terms.size()].slot]] = sums[i];
      }
    }
  }
}

}  // namespace

void correlate(Queue& queue, Amplitudes state, int address_bits, int live_bits,
               std::span<const Correlation> correlations, std::span<double> out) {
  constexpr int kLeastSurveyedBits = 22;  // Below it, a survey's own launch costs what it saves.
  SurveyPlan plan;
  if (live_bits >= kLeastSurveyedBits) {
    plan = plan_surveys(correlations, live_bits, state.precision);
  } else {
    plan.rest.resize(correlations.size());
    std::iota(plan.rest.begin(), plan.rest.end(), 0);
  }
  for (const Survey& survey : plan.surveys) {
    run_survey(queue, state, address_bits, survey, correlations.size(), out);
  }
  correlate_pairs(queue, state, address_bits, live_bits, correlations, plan.rest, out);
}

}  // namespace qstride::kernels::cuda
