// Reads results out of amplitudes on the card, as Backend describes. The caller holds the queue.
// `threads` are the host's, as Queue::download takes them.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "kernels/backend.h"
#include "kernels/cuda/program.h"
#include "kernels/cuda/queue.cuh"
#include "kernels/cuda/survey.h"

namespace qstride::kernels::cuda {

struct Amplitudes {
  Precision precision = Precision::kDouble;
  void* data = nullptr;
};

void read(Queue& queue, Amplitudes state, std::span<const Index> addresses, std::span<Complex> out);
void gather(Queue& queue, Amplitudes state, int live_bits, const AffineRange& range, void* out,
            int threads);
void gather_on_device(Queue& queue, Amplitudes state, int live_bits, const AffineRange& range,
                      void* out);
void marginal(Queue& queue, Amplitudes state, const AffineRange& range, Index kept,
              std::span<double> out, int threads);
void correlate(Queue& queue, Amplitudes state, int address_bits, int live_bits,
               std::span<const Correlation> correlations, std::span<double> out);

// Sums that a kernel leaves at the start of the scratch, in 2^parts_bits parts each.
struct PartialSums {
  struct Route {
    std::uint32_t sum;
    std::uint32_t place;  // In a row of the results.
  };

  std::size_t width;  // Of a row.
  int parts_bits;
  std::size_t room;  // For so many parts.
  std::vector<Route> routes;
  std::function<void(std::size_t first_row, std::size_t rows)> start;
};

// Has them summed for each row of `out`, which may be the card's memory, and puts them there.
void collect_sums(Queue& queue, const PartialSums& sums, std::size_t row_length,
                  std::span<double> out);

// Writes its correlations to their places in each row of `out`.
void run_survey(Queue& queue, Amplitudes state, int address_bits, const Survey& survey,
                std::size_t row_length, std::span<double> out);

// As in Backend::sample_rows. No ends stand for one row.
struct RowShots {
  std::span<const std::size_t> ends;
  int address_bits = 0;
};
void sample(Queue& queue, Amplitudes state, RowShots rows, int live_bits, std::uint64_t seed,
            std::span<const Parity> outcome, std::span<std::uint64_t> out, int threads);

// The sums of a pass's probes lie in the scratch between these two. The second starts writing
// `count` of them, row after row from number `first` on, to the card's memory.
FixedSum* clear_probe_sums(Queue& queue, const TileCode& code, std::size_t rows);
void finish_probe_sums(Queue& queue, const TileCode& code, std::size_t first, std::size_t count,
                       double* out);

// Starts adding up `count` runs of 2^parts_bits numbers each, in a fixed order, on the card.
void add_parts(Queue& queue, const double* partials, int parts_bits, std::size_t count,
               double* out);

// Up to 64 masks, as a kernel's argument.
struct Masks {
  explicit Masks(std::span<const Index> masks) : count(static_cast<int>(masks.size())) {
    for (int i = 0; i < count; ++i) items[i] = masks[i];
  }

  // As in bits.h, whose bit scan exists only on the host.
  __device__ Index combine(Index selection) const {
    Index result = 0;
    for (int b = 0; selection >> b != 0; ++b) result ^= (selection >> b & 1) != 0 ? items[b] : 0;
    return result;
  }

  Index items[64] = {};
  int count;
};

inline constexpr unsigned kReadoutThreads = 256;

inline unsigned blocks_for(std::size_t threads) {
  return static_cast<unsigned>((threads + kReadoutThreads - 1) / kReadoutThreads);
}

__device__ __forceinline__ std::size_t thread_number() {
  return std::size_t{blockIdx.x} * kReadoutThreads + threadIdx.x;
}

}  // namespace qstride::kernels::cuda
