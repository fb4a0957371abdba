// A step on tensor cores. Sixteen columns form the rows of the A operand, as reals, and the
// step's matrix is the B operand; a thread's results land where its inputs were.
#pragma once

#include <cuda_fp16.h>

#include <cstdint>

#include "kernels/cuda/tile.cuh"

namespace qstride::kernels::cuda {

// group[2 * j + h] is the amplitude at place (lane & 3, j) of column lane / 4 + 8 * h.
//
// A float is the sum of a high and a low half, and so is each matrix entry. Three of the four
// products carry all that a float can hold. The small ones go first, since the MMA truncates.
__device__ __forceinline__ void multiply(float2 (&group)[8], const uint4 (&matrix)[8]) {
  std::uint32_t halves[2][8];
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    const __half2 high = __float22half2_rn(group[i]);
    const float2 rounded = __half22float2(high);
    const __half2 low = __floats2half2_rn(group[i].x - rounded.x, group[i].y - rounded.y);
    halves[0][i] = *reinterpret_cast<const std::uint32_t*>(&high);
    halves[1][i] = *reinterpret_cast<const std::uint32_t*>(&low);
    group[i] = {0, 0};
  }
  const auto add = [&](int amplitude_half, int matrix_half) {
#pragma unroll
    for (int k = 0; k < 2; ++k) {
#pragma unroll
      for (int j = 0; j < 4; ++j) {
        const std::uint32_t* a = halves[amplitude_half] + 4 * k;
        const uint4& b = matrix[4 * matrix_half + j];
        asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
            " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
            : "+f"(group[2 * j].x), "+f"(group[2 * j].y), "+f"(group[2 * j + 1].x),
              "+f"(group[2 * j + 1].y)
            : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(k == 0 ? b.x : b.z),
              "r"(k == 0 ? b.y : b.w));
      }
    }
  };
  add(0, 1);
  add(1, 0);
  add(0, 0);
}

__device__ __forceinline__ void multiply([[maybe_unused]] double2 (&group)[4],
                                         [[maybe_unused]] const double2 (&matrix)[4]) {
#if __CUDA_ARCH__ >= 900
  const double2 in[4] = {group[0], group[1], group[2], group[3]};
#pragma unroll
  for (int j = 0; j < 2; ++j) {
    asm("mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64 {%0, %1, %2, %3},"
        " {%4, %5, %6, %7, %8, %9, %10, %11}, {%12, %13, %14, %15}, {%16, %16, %16, %16};"
        : "=d"(group[2 * j].x), "=d"(group[2 * j].y), "=d"(group[2 * j + 1].x),
          "=d"(group[2 * j + 1].y)
        : "d"(in[0].x), "d"(in[1].x), "d"(in[0].y), "d"(in[1].y), "d"(in[2].x), "d"(in[3].x),
          "d"(in[2].y), "d"(in[3].y), "d"(matrix[2 * j].x), "d"(matrix[2 * j].y),
          "d"(matrix[2 * j + 1].x), "d"(matrix[2 * j + 1].y), "d"(0.0));
  }
#else
  __trap();  // The instruction is Hopper's; older cards are given no such step.
#endif
}

template <class Tile>
class TensorStep {
 public:
  __device__ __forceinline__ TensorStep(const Tile& tile, const StepCode& step)
      : tile_(tile), step_(step) {
    const Word first = tile.template first_word<false>(step.layout);
    byte_ = first.byte();
    tables_ = first.tables;
    const auto* fragments = reinterpret_cast<const Fragment*>(tile.numbers + __ldg(&step.matrix));
#pragma unroll
    for (int i = 0; i < kGroup; ++i) {
      matrix_[i] = __ldg(fragments + (first.matrix() * kGroup + i) * kLanes + Tile::lane());
    }
#pragma unroll
    for (int b = 0; b < Tile::kRegisterBits; ++b) bytes_[b] = __ldg(&step.layout.registers[b].cell);
  }

  // Waits for the previous step, after the set-up that needs no amplitude.
  __device__ __forceinline__ void run() {
    const std::uint32_t count = __ldg(&step_.table_count);
    if (count == 0) {
      sweep([](Amp(&)[kGroup], int) {});
      return;
    }
    const std::uint32_t steady = __ldg(&step_.steady_tables);
    Amp phases[kPlaces];
#pragma unroll
    for (Amp& phase : phases) phase = {1, 0};
    multiply_by_tables(phases, 0, steady, tables_);
    if (steady == count) {
      sweep([&](Amp(&group)[kGroup], int) {
#pragma unroll
        for (int i = 0; i < kGroup; ++i) group[i] = times(group[i], phases[i / 2]);
      });
      return;
    }
    std::uint32_t changes[Tile::kRegisterBits];
#pragma unroll
    for (int b = 0; b < Tile::kRegisterBits; ++b) {
      changes[b] = __ldg(&step_.layout.registers[b].tables);
    }
    sweep([&](Amp(&group)[kGroup], int first) {
#pragma unroll
      for (int h = 0; h < 2; ++h) {
        Amp own[kPlaces];
#pragma unroll
        for (int j = 0; j < kPlaces; ++j) own[j] = phases[j];
        const std::uint32_t tables =
            tables_ ^ combine_first<Tile::kRegisterBits>(changes, first + h);
        multiply_by_table(own, steady, tables);
        multiply_by_tables(own, steady + 1, count, tables);
#pragma unroll
        for (int j = 0; j < kPlaces; ++j) group[2 * j + h] = times(group[2 * j + h], own[j]);
      }
    });
  }

 private:
  using Amp = typename Tile::Amp;
  using Fragment = std::conditional_t<Tile::kSingle, uint4, double2>;
  static constexpr int kPlaces = 1 << (Tile::kTensorWidth - 2);
  static constexpr int kGroup = 2 * kPlaces;
  static constexpr int kAmplitudes = 1 << Tile::kRegisterBits;

  __device__ __forceinline__ void multiply_by_table(Amp (&phases)[kPlaces], std::uint32_t table,
                                                    std::uint32_t tables) const {
    const Amp* array = tile_.template array<Tile::kTensorWidth>(step_.tables[table], tables);
    multiply_by_array(phases, array + Tile::lane() % 4 * kPlaces);
  }

  __device__ __forceinline__ void multiply_by_tables(Amp (&phases)[kPlaces], std::uint32_t begin,
                                                     std::uint32_t end,
                                                     std::uint32_t tables) const {
#pragma unroll 1
    for (std::uint32_t table = begin; table < end; ++table) {
      multiply_by_table(phases, table, tables);
    }
  }

  __device__ __forceinline__ Amp& amplitude(int number) const {
    return Tile::cell(byte_ ^ combine_first<Tile::kRegisterBits>(bytes_, number));
  }

  // The compiler cannot tell that groups are disjoint, so the next is read before this is written.
  template <class Prepare>
  __device__ __forceinline__ void sweep(Prepare prepare) const {
    __syncthreads();
    Amp groups[2][kGroup];
#pragma unroll
    for (int i = 0; i < kGroup; ++i) groups[0][i] = amplitude(i);
#pragma unroll
    for (int first = 0; first < kAmplitudes; first += kGroup) {
      Amp(&group)[kGroup] = groups[first / kGroup % 2];
      if (first + kGroup < kAmplitudes) {
#pragma unroll
        for (int i = 0; i < kGroup; ++i) {
          groups[1 - first / kGroup % 2][i] = amplitude(first + kGroup + i);
        }
      }
      prepare(group, first);
      multiply(group, matrix_);
#pragma unroll
      for (int i = 0; i < kGroup; ++i) amplitude(first + i) = group[i];
    }
  }

  const Tile& tile_;
  const StepCode& step_;
  std::uint32_t byte_;
  std::uint32_t tables_;
  std::uint32_t bytes_[Tile::kRegisterBits];
  Fragment matrix_[kGroup];
};

}  // namespace qstride::kernels::cuda
