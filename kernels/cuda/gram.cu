// A thread block sums one tile of the real product of kernels/gram.h over one part of the panels,
// on FP64 tensor cores. Panels come straight from the state, two ahead of the one in use.
#include <cuda_pipeline.h>

#include <algorithm>
#include <array>
#include <bit>

#include "kernels/cuda/amplitude.cuh"
#include "kernels/cuda/measures.h"
#include "kernels/cuda/pool.cuh"
#include "kernels/cuda/readout.cuh"

namespace qstride::kernels::cuda {
namespace {

constexpr int kPanelBits = kFewestGramBits;
constexpr int kPanelThreadBits = std::bit_width(kReadoutThreads) - 1;
constexpr int kPanelsAtOnce = 3;
constexpr std::size_t kBankRowBytes = 128;
constexpr int kNarrowTileBits = 5;  // Memory binds it, and it is all of its matrix.
constexpr int kWideTileBits = 7;
constexpr const char* kGramActivity = "summing a reduced density matrix";

template <class Amp, int kTileBits>
struct Panel {
  static constexpr int kDepthBits = kPanelBits - kTileBits;
  static constexpr int kSides = kTileBits == kNarrowTileBits ? 1 : 2;
  static constexpr int kSharedBytes = kPanelsAtOnce * kSides * sizeof(Amp) << kPanelBits;
};

// A panel lies in squares of eight lines by eight steps. These are the places in a square of what a
// lane's five bits count, two bits of a step and three of a line, and then of the step's third bit.
//
// The directions that are nearest in the state get the bank bits alone, so that a line of the cache
// is copied to one row of banks. The others get a row each, and those that a warp reads in one
// access also take the bank bits that this access has left.
Vectors square_cells(const GramPlan& plan, int bank_bits) {
  const std::array directions{plan.depth[0],   plan.depth[1],   plan.in_tile[0],
                              plan.in_tile[1], plan.in_tile[2], plan.depth[2]};
  Vectors cells;
  for (const Index own : directions) {
    const auto nearer = std::ranges::count_if(directions, [&](Index other) { return other < own; });
    cells.push_back(bit(static_cast<int>(nearer)));
  }
  Index left = low_bits(bank_bits);
  for (int i = 0; i < bank_bits; ++i) left &= ~cells[i];
  for (int i = 0; i < bank_bits; ++i) {
    if (cells[i] < bit(bank_bits)) continue;
    cells[i] |= left & -left;
    left &= left - 1;
  }
  return cells;
}

struct GramCode {
  Index origin;
  Masks addresses;  // Of a panel, with their cells.
  Masks cells;
  Masks square;
  Masks tiles;
  Masks panels;
  int round_bits;  // The other panel bits number the parts.
};

// Lane 4 g + t gives step t of the lines g and g + 8 on the left, and of line g on the right. It
// holds the sums of those on the left with the lines 2 t and 2 t + 1.
__device__ __forceinline__ void add_line_products([[maybe_unused]] double (&sums)[4],
                                                  [[maybe_unused]] double2 upper,
                                                  [[maybe_unused]] double2 lower,
                                                  [[maybe_unused]] double2 right) {
#if __CUDA_ARCH__ >= 900  // Older cards lack the instruction, and are given no such matrix.
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64"
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
      : "d"(upper.x + upper.y), "d"(lower.x + lower.y), "d"(upper.y - upper.x),
        "d"(lower.y - lower.x), "d"(right.x), "d"(right.y));
#else
  __trap();
#endif
}

// The warps cut the tile in two by rows and in four by columns.
template <class Amp, int kTileBits>
__global__ void __launch_bounds__(kReadoutThreads)
    multiply_panels(const Amp* state, const __grid_constant__ GramCode code, double* parts) {
  using Own = Panel<Amp, kTileBits>;
  constexpr int kCount = 1 << (kTileBits - 5);  // Of a warp's products, each way.
  extern __shared__ double2 panel_memory[];
  const auto panel = [](unsigned round, bool second) {
    return reinterpret_cast<Amp*>(panel_memory) +
           ((round % kPanelsAtOnce * Own::kSides + (second ? 1 : 0)) << kPanelBits);
  };
  const bool has_two = Own::kSides == 2 && blockIdx.x != blockIdx.y;
  const unsigned rounds = 1U << code.round_bits;
  const auto own_cell = static_cast<unsigned>(code.cells.combine(threadIdx.x));
  const Index to_right = code.tiles.combine(blockIdx.x ^ blockIdx.y);
  Index address = code.origin ^ code.addresses.combine(threadIdx.x) ^
                  code.tiles.combine(blockIdx.y) ^
                  code.panels.combine(Index{blockIdx.z} << code.round_bits);
  constexpr int kCopyBits = kPanelBits - kPanelThreadBits;
  const auto start_copy = [&](unsigned round, unsigned i) {
    if (round >= rounds) return;
    const Index from =
        address ^ combine_first<kCopyBits>(code.addresses.items + kPanelThreadBits, i);
    const unsigned to = own_cell ^ combine_first<kCopyBits>(code.cells.items + kPanelThreadBits, i);
    __pipeline_memcpy_async(panel(round, false) + to, state + from, sizeof(Amp));
    if (has_two)
      __pipeline_memcpy_async(panel(round, true) + to, state + (from ^ to_right), sizeof(Amp));
  };
  const auto end_copies = [&](unsigned round) {
    __pipeline_commit();
    address ^= code.panels.items[__ffs(static_cast<int>(round + 1)) - 1];
  };

  const unsigned lane = threadIdx.x % kLanes;
  const unsigned first_row = threadIdx.x / kLanes / 4 * 16 * kCount;
  const unsigned first_column = threadIdx.x / kLanes % 4 * 8 * kCount;
  const auto lane_cell = static_cast<unsigned>(code.square.combine(lane));
  const auto later_cell = static_cast<unsigned>(code.square.combine(lane + kLanes));
  double sums[kCount][kCount][4] = {};
  for (unsigned round = 0; round < kPanelsAtOnce - 1; ++round) {
#pragma unroll
    for (unsigned i = 0; i < 1 << kCopyBits; ++i) start_copy(round, i);
    end_copies(round);
  }
#pragma unroll 1
  for (unsigned round = 0; round < rounds; ++round) {
    __pipeline_wait_prior(kPanelsAtOnce - 2);
    __syncthreads();
    const Amp* const left = panel(round, false) + (first_row << Own::kDepthBits);
    const Amp* const right = panel(round, has_two) + (first_column << Own::kDepthBits);
#pragma unroll
    for (unsigned step = 0; step < 1 << Own::kDepthBits; step += 4) {
      const auto read = [&](const Amp* lines, int line) {
        const Amp amplitude = lines[(line << Own::kDepthBits) + step / 8 * 64 +
                                    (step % 8 == 0 ? lane_cell : later_cell)];
        return double2{amplitude.x, amplitude.y};
      };
      double2 columns[kCount];
#pragma unroll
      for (int n = 0; n < kCount; ++n) columns[n] = read(right, 8 * n);
#pragma unroll
      for (int m = 0; m < kCount; ++m) {
        const double2 upper = read(left, 16 * m);
        const double2 lower = read(left, 16 * m + 8);
#pragma unroll
        for (int n = 0; n < kCount; ++n) add_line_products(sums[m][n], upper, lower, columns[n]);
        // Copies start between the products, so that the tensor cores do not wait for them.
        constexpr unsigned kGap = (kCount << Own::kDepthBits) / 4 >> kCopyBits;
        const unsigned done = step / 4 * kCount + m;
        if (done % kGap == 0) start_copy(round + kPanelsAtOnce - 1, done / kGap);
      }
    }
    end_copies(round + kPanelsAtOnce - 1);
  }

  const int line_bits = kTileBits + code.tiles.count;
  const Index row =
      (Index{blockIdx.z} << line_bits) + (blockIdx.y << kTileBits) + first_row + lane / 4;
  double* const own =
      parts + (row << line_bits) + (blockIdx.x << kTileBits) + first_column + lane % 4 * 2;
#pragma unroll
  for (int m = 0; m < 2 * kCount; ++m) {
#pragma unroll
    for (int n = 0; n < kCount; ++n) {
      *reinterpret_cast<double2*>(own + (Index{8} * m << line_bits) + 8 * n) = {
          sums[m / 2][n][m % 2 * 2], sums[m / 2][n][m % 2 * 2 + 1]};
    }
  }
}

// Adds the parts to the first of them.
__global__ void join_parts(double* parts, std::size_t entries, unsigned count) {
  double* const own = parts + thread_number();
  double sum = 0;
#pragma unroll 16
  for (unsigned part = 0; part < count; ++part) sum += own[part * entries];
  *own = sum;
}

// One warp.
__global__ void find_trace(const double* sums, int line_bits, int row_bits, double* trace) {
  double sum = 0;
  for (Index line = threadIdx.x; line < bit(row_bits); line += kLanes) {
    sum += gram_entry(sums, bit(line_bits), line_bits, row_bits, line, line)[0];
  }
  sum = warp_sum(sum);
  if (threadIdx.x == 0) *trace = sum;
}

// Divides them by the trace, if there is one.
__global__ void write_entries(const double* sums, int line_bits, const double* trace,
                              const __grid_constant__ Masks row_of_line, double2* out) {
  const int bits = row_of_line.count;
  const Index a = thread_number() >> bits;
  const Index b = thread_number() & low_bits(bits);
  if (a >= bit(bits)) return;
  const double divisor = trace != nullptr ? *trace : 1;
  const auto [re, im] = gram_entry(sums, bit(line_bits), line_bits, bits, a, b);
  out[row_of_line.combine(a) << bits | row_of_line.combine(b)] = {re / divisor, im / divisor};
}

template <int kTileBits, class Amp>
void start_gram(const Amp* state, const GramJob& job, cudaStream_t stream) {
  using Own = Panel<Amp, kTileBits>;
  // So many blocks just fill an H100. Other cards take as many, and so get the same bits.
  constexpr int kBlockBits = kTileBits == kNarrowTileBits ? 8 : 7;
  const GramPlan plan(job, kTileBits, Own::kDepthBits);
  const int part_bits = std::clamp(kBlockBits - 2 * plan.tiles.size(), 0, plan.panels.size());
  const Vectors square = square_cells(plan, std::countr_zero(kBankRowBytes / sizeof(Amp)));
  const auto [addresses, cells] = plan.panel_order([&](Index line, Index step) {
    return (line / 8 * 8 << Own::kDepthBits) + step / 8 * 64 +
           combine(square, step % 4 | line % 8 << 2 | step / 4 % 2 << 5);
  });
  const GramCode code{job.matrix.range.origin,
                      Masks(addresses),
                      Masks(cells),
                      Masks(square),
                      Masks(plan.tiles),
                      Masks(plan.panels),
                      plan.panels.size() - part_bits};
  const std::size_t entries = bit(2 * plan.line_bits());
  const auto memory = borrow(((entries << part_bits) + 1) * sizeof(double), stream);
  auto* const parts = reinterpret_cast<double*>(memory.get());
  check(cudaFuncSetAttribute(multiply_panels<Amp, kTileBits>,
                             cudaFuncAttributeMaxDynamicSharedMemorySize, Own::kSharedBytes),
        kGramActivity);
  const dim3 grid(bit(plan.tiles.size()), bit(plan.tiles.size()), bit(part_bits));
  multiply_panels<Amp, kTileBits>
      <<<grid, kReadoutThreads, Own::kSharedBytes, stream>>>(state, code, parts);
  check(cudaGetLastError(), kGramActivity);
  if (part_bits > 0) {
    join_parts<<<blocks_for(entries), kReadoutThreads, 0, stream>>>(parts, entries, grid.z);
    check(cudaGetLastError(), kGramActivity);
  }
  double* const trace = job.unit_trace ? parts + (entries << part_bits) : nullptr;
  if (job.unit_trace) {
    find_trace<<<1, kLanes, 0, stream>>>(parts, plan.line_bits(), job.row_bits, trace);
    check(cudaGetLastError(), kGramActivity);
  }
  write_entries<<<blocks_for(bit(2 * job.row_bits)), kReadoutThreads, 0, stream>>>(
      parts, plan.line_bits(), trace, Masks(plan.row_of_line), reinterpret_cast<double2*>(job.out));
  check(cudaGetLastError(), kGramActivity);
}

}  // namespace

void gram(const GramJob& job) {
  const auto own_stream = static_cast<cudaStream_t>(stream());
  const OnCard card;
  with_amplitudes(job.matrix.precision, const_cast<void*>(job.matrix.amplitudes),
                  [&](const auto* state) {
                    if (job.row_bits <= kNarrowTileBits) {
                      start_gram<kNarrowTileBits>(state, job, own_stream);
                    } else {
                      start_gram<kWideTileBits>(state, job, own_stream);
                    }
                  });
}

void write_zeros(void* memory, std::size_t bytes) {
  const auto own_stream = static_cast<cudaStream_t>(stream());
  const OnCard card;
  check(cudaMemsetAsync(memory, 0, bytes, own_stream), "clearing sums");
}

}  // namespace qstride::kernels::cuda
