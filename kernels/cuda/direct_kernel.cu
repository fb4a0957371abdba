// The direct kernel: a pass of one narrow step needs no shared memory. Each thread reads a few
// whole columns, updates them and writes them back; columns whose guards fail are not touched.
#include <algorithm>
#include <array>
#include <cstddef>

#include "kernels/cuda/amplitude.cuh"
#include "kernels/cuda/check.cuh"
#include "kernels/cuda/launch.cuh"

namespace qstride::kernels::cuda {
namespace {

// Walks through DirectCode::parities at one address.
class ParityReader {
 public:
  __device__ ParityReader(const Parity* first, Index address)
      : next_(first), address_(address | kNegated) {}

  __device__ __forceinline__ Index read(unsigned count) {
    Index bits = 0;
#pragma unroll 1
    for (unsigned i = 0; i < count; ++i) bits |= Index{__popcll(*next_++ & address_) & 1U} << i;
    return bits;
  }

 private:
  const Parity* next_;
  Index address_;
};

template <class Amp, int kWidth>
__global__ void __launch_bounds__(1 << kDirectThreadBits)
    direct_kernel(Amp* state, const std::byte* numbers, std::size_t rows,
                  const __grid_constant__ DirectCode code, const __grid_constant__ ShortBlob own) {
  constexpr int kSize = 1 << kWidth;
  constexpr int kColumns = 1 << (kDirectWidth - kWidth);
  const std::size_t row = std::size_t{blockIdx.z} * gridDim.y + blockIdx.y;
  if (row >= rows) return;
  state += row * code.row_amplitudes;
  numbers = (numbers != nullptr ? numbers : own.bytes.data()) + row * code.row_bytes;
  const auto along = [&](int place) {
    return combine_first<kWidth>(code.directions.data(), place);
  };

  const Index block = code.block(blockIdx.x);
  Index firsts[kColumns];
  bool wanted[kColumns];
  Amp columns[kColumns][kSize];
#pragma unroll
  for (int c = 0; c < kColumns; ++c) {
    Index address = (block * kColumns + c) << kDirectThreadBits | threadIdx.x;
#pragma unroll
    for (int b = 0; b < kWidth; ++b) address += address & -code.gaps[b];
    ParityReader parities(code.parities.data(), address);
    firsts[c] = address ^ along(static_cast<int>(parities.read(kWidth)));
    wanted[c] = parities.read(code.guards) == low_bits(static_cast<int>(code.guards));
    if (!wanted[c]) continue;
#pragma unroll
    for (int place = 0; place < kSize; ++place) columns[c][place] = state[firsts[c] ^ along(place)];
  }
#pragma unroll
  for (int c = 0; c < kColumns; ++c) {
    if (!wanted[c]) continue;
    ParityReader parities(code.parities.data() + kWidth + code.guards, firsts[c]);
    const auto choose = [&](const DirectCode::Choice& choice, int length) {
      return reinterpret_cast<const Amp*>(numbers + choice.offset) +
             parities.read(choice.selectors) * length;
    };
#pragma unroll 1
    for (unsigned table = 0; table < code.table_count; ++table) {
      multiply_by_array<false>(columns[c], choose(code.tables[table], kSize));
    }
    const Amp* matrix = choose(code.matrix, kSize * kSize);
#pragma unroll
    for (int place = 0; place < kSize; ++place) {
      state[firsts[c] ^ along(place)] =
          code.has_matrix ? row_times_column<false>(matrix + place * kSize, columns[c])
                          : columns[c][place];
    }
  }
}

template <class Amp>
constexpr std::array kKernels{direct_kernel<Amp, 0>, direct_kernel<Amp, 1>, direct_kernel<Amp, 2>};

}  // namespace

void load_direct_kernels() {
  for (const auto kernel : kKernels<float2>) load_kernel(kernel);
  for (const auto kernel : kKernels<double2>) load_kernel(kernel);
}

void launch_direct(Precision precision, const DirectCode& code, const Launch& launch,
                   const ShortBlob& own) {
  // A grid has at most 65,535 blocks in y and in z, so rows are counted in both.
  const auto across = static_cast<unsigned>(std::min<std::size_t>(launch.rows, 65535));
  const dim3 grid(1U << code.block_bits, across,
                  static_cast<unsigned>((launch.rows + across - 1) / across));
  with_amplitudes(precision, launch.state, [&]<class Amp>(Amp* state) {
    kKernels<Amp>[code.width]<<<grid, 1U << kDirectThreadBits, 0, launch.stream>>>(
        state, launch.blob, launch.rows, code, own);
  });
  check(cudaGetLastError(), "launching a pass");
}

}  // namespace qstride::kernels::cuda
