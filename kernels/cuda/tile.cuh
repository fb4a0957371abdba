// A thread's view of the tile in shared memory and of the program that works on it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/cuda/amplitude.cuh"
#include "kernels/cuda/program.h"

namespace qstride::kernels::cuda {

// Read anew each time. What the compiler derives from threadIdx it keeps for the whole kernel,
// which spills while a tile is in registers.
__device__ __forceinline__ unsigned thread() {
  unsigned number = 0;
  asm volatile("mov.u32 %0, %%tid.x;" : "=r"(number));
  return number;
}

__device__ __forceinline__ unsigned lane() { return thread() % kLanes; }

// Tells the compiler that all lanes hold this value, so that it can use uniform registers and
// branch without dividing the warp.
__device__ __forceinline__ unsigned uniform_in_warp(unsigned value) {
  return __reduce_or_sync(~0U, value);
}

// The cells of the tile, then two Stages.
__device__ __forceinline__ std::byte* shared_memory() {
  extern __shared__ __align__(128) std::byte memory[];
  return memory;
}

__device__ __forceinline__ std::uint32_t shared_address(std::uint32_t byte) {
  return static_cast<std::uint32_t>(__cvta_generic_to_shared(shared_memory())) + byte;
}

// Starts copying a piece to shared memory, past registers and the L1 cache.
__device__ __forceinline__ void start_copy(std::uint32_t byte, const void* from) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(byte)), "l"(from)
               : "memory");
}

// For this thread's copies only.
__device__ __forceinline__ void wait_for_copies() {
  asm volatile("cp.async.wait_all;" ::: "memory");
}

template <Precision kPrecision, int kTileBits>
struct Tile {
  using Amp = AmplitudeOf<kPrecision>;
  static constexpr Geometry kGeometry{kPrecision, kTileBits};
  static constexpr bool kSingle = kGeometry.single();
  static constexpr int kBytes = kGeometry.tile_bytes();
  static constexpr int kRegisterBits = kGeometry.register_bits();
  static constexpr int kTensorWidth = kGeometry.tensor_width();
  static constexpr int kPieceBits = kGeometry.piece_bits();

  const std::byte* numbers;  // Of the tile's row.
  bool takes_shared;  // Whether this lane's entry of Layout::shared belongs in the warp's word.

  __device__ __forceinline__ Tile(const std::byte* row_numbers, unsigned number)
      : numbers(row_numbers),
        takes_shared(((number << kWarpBits | thread() / kLanes) >> lane() & 1) != 0) {}

  __device__ __forceinline__ static Amp& cell(std::uint32_t byte) {
    return *reinterpret_cast<Amp*>(shared_memory() + byte);
  }

  // The whole warp calls this together.
  __device__ __forceinline__ Word first_word(const Layout& layout) const {
    const Word part = layout.shared[lane()];
    const auto sum = [&](std::uint32_t bits) {
      return __reduce_xor_sync(~0U, takes_shared ? bits : 0);
    };
    const std::uint64_t failed = sum(part.failed) | std::uint64_t{sum(part.failed >> 32)} << 32;
    return layout.lanes[lane()] ^ Word { sum(part.cell), sum(part.tables), failed };
  }

  // The array of 2^kWidth numbers that a word selects from a table.
  template <int kWidth>
  __device__ __forceinline__ const Amp* array(const TableCode& table, std::uint32_t tables) const {
    const TableCode code = table;
    return reinterpret_cast<const Amp*>(numbers + code.offset) +
           ((tables >> code.shift & code.mask) << kWidth);
  }
};

// One of the two places in shared memory that hold a step's staged matrix and its code.
template <class Tile>
struct Stage {
  static constexpr int kMatrixBytes = Tile::kGeometry.fragment_bytes();
  static constexpr int kBytes = kMatrixBytes + sizeof(StepCode);

  std::uint32_t byte = Tile::kBytes;

  __device__ __forceinline__ Stage other() const { return {2 * Tile::kBytes + kBytes - byte}; }
  __device__ __forceinline__ const std::byte* matrix() const { return shared_memory() + byte; }
  __device__ __forceinline__ const StepCode& code() const {
    return *reinterpret_cast<const StepCode*>(matrix() + kMatrixBytes);
  }

  // `word` is of the step before, at the tile that `next` will work on.
  __device__ __forceinline__ void start_filling(const StepCode* next, const StepCode& before,
                                                const Tile& tile, const Word& word) const {
    const std::uint32_t own = thread() * kPieceBytes;
    if (own < sizeof(StepCode)) {
      start_copy(byte + kMatrixBytes + own, reinterpret_cast<const std::byte*>(next) + own);
    }
    if (before.next_staged == 0) return;
    const std::byte* from =
        tile.numbers + (before.next_matrix + word.next_matrix() * kMatrixBytes + own);
#pragma unroll
    for (int first = 0; first < kMatrixBytes; first += kPieceBytes << kThreadBits) {
      start_copy(byte + own + first, from + first);
    }
  }
};

// The cells of the amplitudes that a layout gives to this thread.
template <class Tile>
class OwnCells {
 public:
  __device__ __forceinline__ OwnCells(const Layout& layout, const Word& first)
      : first_(first.byte()) {
#pragma unroll
    for (int b = 0; b < Tile::kRegisterBits; ++b) bytes_[b] = layout.registers[b].cell;
    // Keeps the compiler from computing all addresses ahead of a branch whose arms each need them.
    asm volatile("" : "+r"(first_));
  }

  // Group `number`, of kCount amplitudes each.
  template <int kCount>
  __device__ __forceinline__ void read(typename Tile::Amp (&group)[kCount], int number) const {
    const std::uint32_t start = first_ ^ offset(number * kCount);
#pragma unroll
    for (int i = 0; i < kCount; ++i) group[i] = Tile::cell(start ^ offset(i));
  }

  template <int kCount>
  __device__ __forceinline__ void write(const typename Tile::Amp (&group)[kCount],
                                        int number) const {
    const std::uint32_t start = first_ ^ offset(number * kCount);
#pragma unroll
    for (int i = 0; i < kCount; ++i) Tile::cell(start ^ offset(i)) = group[i];
  }

  __device__ __forceinline__ typename Tile::Amp& operator[](int number) const {
    return Tile::cell(first_ ^ offset(number));
  }

 private:
  __device__ __forceinline__ std::uint32_t offset(int number) const {
    return combine_first<Tile::kRegisterBits>(bytes_, number);
  }

  std::uint32_t first_;
  std::uint32_t bytes_[Tile::kRegisterBits];
};

}  // namespace qstride::kernels::cuda
