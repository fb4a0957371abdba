// Steps made of plain multiply-adds: guarded ones, wide ones, and all on a card without fast
// tensor cores.
#pragma once

#include <cstdint>

#include "kernels/cuda/tile.cuh"

namespace qstride::kernels::cuda {

template <int kWidth, class Tile>
__device__ __forceinline__ void column_step(const Tile& tile, const StepCode& step) {
  using Amp = typename Tile::Amp;
  constexpr int kSize = 1 << kWidth;
  constexpr int kColumns = 1 << (Tile::kRegisterBits - kWidth);
  std::uint32_t along[kWidth + 1];
#pragma unroll
  for (int b = 0; b < kWidth; ++b) along[b] = step.layout.registers[b].cell;
  const auto* matrices = reinterpret_cast<const Amp*>(tile.numbers + step.matrix);
  const std::uint32_t table_count = step.table_count;
  const bool has_matrix = step.has_matrix != 0;
  Word word = tile.first_word(step.layout);
#pragma unroll 1
  for (int visited = 1; visited <= kColumns; ++visited) {
    const auto at = [&](int place) -> Amp& {
      return Tile::cell(word.byte() ^ combine_first<kWidth>(along, place));
    };
    if (word.failed == 0) {
      Amp column[kSize];
#pragma unroll
      for (int place = 0; place < kSize; ++place) column[place] = at(place);
#pragma unroll 1
      for (std::uint32_t table = 0; table < table_count; ++table) {
        multiply_by_array(column, tile.template array<kWidth>(step.tables[table], word.tables));
      }
      if (has_matrix) {
        const Amp* matrix = matrices + word.matrix() * kSize * kSize;
#pragma unroll(kWidth <= 2 ? kSize : 1)
        for (int row = 0; row < kSize; ++row) {
          at(row) = row_times_column(matrix + row * kSize, column);
        }
      } else {
#pragma unroll
        for (int place = 0; place < kSize; ++place) at(place) = column[place];
      }
    }
    word = word ^ step.layout.registers[kWidth + __ffs(visited) - 1];  // Gray code order.
  }
}

template <class Tile>
__device__ __forceinline__ void wide_step(const Tile& tile, const StepCode& step) {
  using Amp = typename Tile::Amp;
  constexpr int kRows = 1 << kWideRowBits;
  constexpr int kColumnBits = Tile::kRegisterBits - kWideRowBits;
  constexpr int kColumns = 1 << kColumnBits;
  constexpr int kAtOnce = kColumns / 2;  // Their sums fill half of the registers.
  const int width = static_cast<int>(step.width);
  const Word* along = step.layout.registers.data();
  const Word first = tile.first_word(step.layout);
  const unsigned first_row = thread() << width >> kThreadBits & ~(kRows - 1U);
  const auto* matrix = reinterpret_cast<const Amp*>(tile.numbers + step.matrix);
  const auto sum_of = [](const Word* words, unsigned selection) {
    Word sum;
    for (; selection != 0; selection &= selection - 1) {
      sum = sum ^ words[__ffs(static_cast<int>(selection)) - 1];
    }
    return sum;
  };
#pragma unroll 1
  for (int done = 0; done < kColumns; done += kAtOnce) {
    std::uint32_t bytes[kAtOnce];
    unsigned wanted = 0;
#pragma unroll
    for (int c = 0; c < kAtOnce; ++c) {
      const Word word = first ^ sum_of(along + width, done + c);
      bytes[c] = word.byte();
      wanted |= (word.failed == 0 ? 1U : 0U) << c;
    }
    Amp sums[kAtOnce][kRows] = {};
    std::uint32_t input = 0;
#pragma unroll 2
    for (int visited = 1; wanted != 0 && visited <= 1 << width; ++visited) {
      Amp entries[kRows];
      fetch(entries, matrix + ((visited - 1) << width) + first_row);
#pragma unroll
      for (int c = 0; c < kAtOnce; ++c) {
        const Amp amplitude = Tile::cell(bytes[c] ^ input);
#pragma unroll
        for (int row = 0; row < kRows; ++row) add_product(sums[c][row], entries[row], amplitude);
      }
      input ^= along[__ffs(visited) - 1].cell;
    }
    __syncthreads();
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      const std::uint32_t output = sum_of(along, first_row + row).cell;
#pragma unroll
      for (int c = 0; c < kAtOnce; ++c) {
        if ((wanted >> c & 1) != 0) Tile::cell(bytes[c] ^ output) = sums[c][row];
      }
    }
  }
}

}  // namespace qstride::kernels::cuda
