// As many columns as the scratch holds are copied there, in double, and their products with the
// matrix go back to the state. A complex product takes three real ones: with a = re re', b = im im'
// and c = (re + im)(re' + im'), it is a - b + i (c - a - b).
#include <cuda_pipeline.h>

#include <algorithm>
#include <bit>

#include "kernels/cuda/amplitude.cuh"
#include "kernels/cuda/product_kernel.cuh"

namespace qstride::kernels::cuda {
namespace {

constexpr int kPlaces = 1 << kProductPlaceBits;
constexpr int kLines = kPlaces + (1 << kProductColumnBits);  // Rows of the matrix, then columns.
constexpr int kThreads = 256;       // Each warp makes 32 places of 32 columns.
constexpr int kDepth = 16;          // The entries of each line that a stage holds.
constexpr int kPitch = kDepth + 4;  // The two lines that a quarter warp reads share no bank.
constexpr int kStage = kLines * kPitch;
constexpr int kSharedBytes = 2 * kStage * sizeof(double2);

struct Piece {
  Index origin;
  Masks places;
  Masks columns;
};

template <class Amp>
__global__ void pack_columns(const Amp* state, const __grid_constant__ Piece piece, double2* out) {
  const std::size_t i = thread_number();
  const int width = piece.places.count;
  const Amp amplitude = state[piece.origin ^ piece.places.combine(i & low_bits(width)) ^
                              piece.columns.combine(i >> width)];
  out[i] = {amplitude.x, amplitude.y};
}

// Lane 4 g + t gives entry t of rows g and g + 8 and of column g. It holds the sums of those rows
// for columns 2 t and 2 t + 1.
__device__ __forceinline__ void add_real_product([[maybe_unused]] double (&sums)[4],
                                                 [[maybe_unused]] double upper,
                                                 [[maybe_unused]] double lower,
                                                 [[maybe_unused]] double column) {
#if __CUDA_ARCH__ >= 900  // Older cards lack the instruction, and are given no product.
  asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64"
      " {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
      : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
      : "d"(upper), "d"(lower), "d"(column));
#else
  __trap();
#endif
}

template <class Amp>
__global__ void __launch_bounds__(kThreads)
    multiply_columns(const double2* matrix, const double2* packed,
                     const __grid_constant__ Piece piece, Amp* state) {
  extern __shared__ double2 stages[];
  const int width = piece.places.count;
  const unsigned first_place = blockIdx.x << kProductPlaceBits;
  const unsigned first_column = blockIdx.y << kProductColumnBits;
  const auto start_stage = [&](unsigned number) {
    const unsigned own = threadIdx.x / kDepth;
    const unsigned entry = threadIdx.x % kDepth;
    double2* to = stages + number % 2 * kStage + own * kPitch + entry;
    const auto copy_lines = [&](const double2* lines, unsigned first, int count) {
      constexpr int kAtOnce = kThreads / kDepth;
      const double2* from = lines + (((first + own) << width) + number * kDepth + entry);
#pragma unroll 1  // The sums leave no registers for an address of each line.
      for (int line = 0; line < count; line += kAtOnce) {
        __pipeline_memcpy_async(to, from, sizeof(double2));
        to += kAtOnce * kPitch;
        from += kAtOnce << width;
      }
    };
    copy_lines(matrix, first_place, kPlaces);
    copy_lines(packed, first_column, kLines - kPlaces);
    __pipeline_commit();
  };

  const unsigned place = threadIdx.x / 64 * 32 + threadIdx.x % 32 / 4;
  const unsigned columns = threadIdx.x / 32 % 2 * 32;
  const unsigned stage_count = (1U << width) / kDepth;
  double sums[2][4][3][4] = {};
  start_stage(0);
#pragma unroll 1
  for (unsigned number = 0; number < stage_count; ++number) {
    __pipeline_wait_prior(0);
    __syncthreads();
    const double2* entries = stages + number % 2 * kStage + threadIdx.x % 4;
    const double2* left = entries + place * kPitch;
    const double2* right = entries + (kPlaces + columns + threadIdx.x % 32 / 4) * kPitch;
#pragma unroll
    for (int k = 0; k < kDepth; k += 4) {
      // Two warps share a tensor core, and one keeps it busy while the other starts its copies.
      if (k == threadIdx.x / 128 * (kDepth / 2) && number + 1 < stage_count)
        start_stage(number + 1);
#pragma unroll
      for (int m = 0; m < 2; ++m) {
        const double2 upper = left[16 * m * kPitch + k];
        const double2 lower = left[(16 * m + 8) * kPitch + k];
#pragma unroll
        for (int n = 0; n < 4; ++n) {
          const double2 x = right[8 * n * kPitch + k];
          add_real_product(sums[m][n][0], upper.x, lower.x, x.x);
          add_real_product(sums[m][n][1], upper.y, lower.y, x.y);
          add_real_product(sums[m][n][2], upper.x + upper.y, lower.x + lower.y, x.x + x.y);
        }
      }
    }
  }

  using Real = decltype(Amp::x);
  const Index first = piece.origin ^ piece.places.combine(first_place + place) ^
                      piece.columns.combine(first_column + columns + threadIdx.x % 4 * 2);
#pragma unroll
  for (int m = 0; m < 2; ++m) {
#pragma unroll
    for (int n = 0; n < 4; ++n) {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const auto& sum = sums[m][n];
        state[first ^ combine_first<5>(piece.places.items, 16 * m + i / 2 * 8) ^
              combine_first<5>(piece.columns.items, 8 * n + i % 2)] = {
            static_cast<Real>(sum[0][i] - sum[1][i]),
            static_cast<Real>(sum[2][i] - sum[0][i] - sum[1][i])};
      }
    }
  }
}

}  // namespace

void launch_product(Queue& queue, Amplitudes state, const Product& product, const void* matrix) {
  constexpr const char* kActivity = "applying a wide gate";
  constexpr int kScratchBits = std::bit_width(Queue::kScratchBytes / sizeof(double2)) - 1;
  const int width = product.places.size();
  const int bits = std::min(product.columns.size(), kScratchBits - width);
  const std::span<const Index> columns = product.columns;
  Piece piece{0, Masks(product.places), Masks(columns.first(bits))};
  auto* const packed = reinterpret_cast<double2*>(queue.scratch());
  const dim3 grid(1U << (width - kProductPlaceBits), 1U << (bits - kProductColumnBits));
  with_amplitudes(state.precision, state.data, [&]<class Amp>(Amp* amplitudes) {
    check(cudaFuncSetAttribute(multiply_columns<Amp>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               kSharedBytes),
          kActivity);
    for (Index number = 0; number < bit(product.columns.size() - bits); ++number) {
      piece.origin = product.origin ^ combine(columns.subspan(bits), number);
      pack_columns<<<blocks_for(bit(width + bits)), kReadoutThreads, 0, queue.stream()>>>(
          amplitudes, piece, packed);
      check(cudaGetLastError(), kActivity);
      multiply_columns<<<grid, kThreads, kSharedBytes, queue.stream()>>>(
          static_cast<const double2*>(matrix), packed, piece, amplitudes);
      check(cudaGetLastError(), kActivity);
    }
  });
}

}  // namespace qstride::kernels::cuda
