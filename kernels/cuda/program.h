// A pass as the CUDA kernels read it. Plain data, with no CUDA header, so that it is made and
// tested on any host.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/pass.h"
#include "kernels/precision.h"

namespace qstride::kernels::cuda {

inline constexpr int kLaneBits = 5;
inline constexpr int kLanes = 1 << kLaneBits;

// The direct kernel takes steps up to this wide, and gives each thread 2^kDirectWidth amplitudes.
inline constexpr int kDirectWidth = 2;
inline constexpr int kDirectThreadBits = 8;

// A thread computes 2^kWideRowBits rows of a wide step at a time.
inline constexpr int kWideRowBits = 3;

// The shape of one build of the tile kernel.
struct Geometry {
  Precision precision = Precision::kDouble;
  int tile_bits = 0;
  int thread_bits = 0;

  constexpr bool single() const { return precision == Precision::kSingle; }
  constexpr int register_bits() const { return tile_bits - thread_bits; }
  constexpr int warp_bits() const { return thread_bits - kLaneBits; }
  constexpr int tile_bytes() const {
    return static_cast<int>(amplitude_bytes(precision)) << tile_bits;
  }
  // The width of a step on tensor cores.
  constexpr int tensor_width() const { return single() ? 4 : 3; }
  // So many amplitudes make one 16-byte access to global memory, as a power of two,
  constexpr int vector_bits() const { return single() ? 1 : 0; }
  // and so many fill the 32 banks of shared memory.
  constexpr int bank_bits() const { return single() ? 4 : 3; }

  bool operator==(const Geometry&) const = default;
};

// 64 KiB tiles where three fit a multiprocessor, else 32 KiB.
constexpr Geometry geometry_for(Precision precision, bool large) {
  return {precision, (precision == Precision::kSingle ? 12 : 11) + (large ? 1 : 0), 7};
}

// All that a step must know of one amplitude. Each field is affine over GF(2) in the position, so
// the word of a sum of positions is the XOR of their words.
struct alignas(16) Word {
  static constexpr int kCellBits = 16;

  std::uint32_t cell = 0;    // The byte in shared memory; above kCellBits, the matrix's number.
  std::uint32_t tables = 0;  // The array numbers of all tables, side by side.
  std::uint64_t failed = 0;  // A bit for each guard that does not hold.

  constexpr std::uint32_t byte() const { return cell & ((1U << kCellBits) - 1); }
  constexpr std::uint32_t matrix() const { return cell >> kCellBits; }
  constexpr Word operator^(const Word& other) const {
    return {cell ^ other.cell, tables ^ other.tables, failed ^ other.failed};
  }
};

// Hands the amplitudes of a tile to threads. A thread's first word is lanes[lane], XOR shared[b]
// for each set bit b of (tile number, warp); its others follow by adding `registers`.
struct Layout {
  std::array<Word, kLanes> lanes;
  std::array<Word, kLanes> shared;
  std::array<Word, 16> registers;
};

struct alignas(8) TableCode {
  std::uint32_t offset = 0;  // In bytes, from the start of the row's numbers.
  std::uint16_t shift = 0;   // The array's number is Word::tables >> shift & mask.
  std::uint16_t mask = 0;
};

enum class StepKind : std::uint32_t {
  // A thread owns whole columns. `registers` holds the directions, then steps between columns.
  kColumns,
  // A warp multiplies 16 columns at a time on tensor cores. Lane bits 0 and 1 run along the
  // column. registers[0] leads from columns 0-7 to 8-15, the next width - 2 run along the column,
  // and the rest lead to further columns. A place is (lane & 3, register), in that order of weight.
  kTensor,
  // Threads share columns: the top width - kWideRowBits thread bits pick rows, and add nothing to
  // the word. `registers` holds the directions, then steps between columns. The matrix is stored
  // column by column, in Gray code order.
  kWide,
};

struct StepCode {
  Layout layout;
  StepKind kind = StepKind::kColumns;
  std::uint32_t width = 0;
  std::uint32_t has_matrix = 0;
  std::uint32_t matrix = 0;  // In bytes, as TableCode::offset.
  // A tensor step lists first the tables whose array stays the same over a thread's registers.
  std::uint32_t steady_tables = 0;
  std::uint32_t table_count = 0;
  std::array<TableCode, kMaxTables> tables{};
  std::array<std::uint32_t, 10> padding{};
};
static_assert(sizeof(Layout) % 128 == 0 && sizeof(StepCode) % 128 == 0,
              "the numbers that follow them start on a cache line");

// The tile kernel's arguments. Its blob holds the store's Layout, the StepCodes, then the numbers.
struct TileCode {
  std::array<Index, 14> addresses{};        // Of each cell bit.
  std::array<std::uint32_t, 14> swizzle{};  // The byte in shared memory of each cell bit.
  Index outer_mask = 0;
  Index live_end = 0;  // Zero for a state that has not been written yet.
  Index row_amplitudes = 0;
  std::uint32_t row_bytes = 0;  // Between the numbers of two rows.
  std::uint32_t steps = 0;
  bool holds_origin = false;  // Whether address 0 is the first of the whole state.
  bool rescale = false;       // Whether a step splits floats into halves.
  int prefetch_distance = 0;
  int prefetch_mode = 0;
  int prefetch_step = 0;
};

// The direct kernel's arguments: one step, with directions and parities over addresses. Its blob
// holds the numbers.
struct DirectCode {
  struct Choice {
    std::uint32_t offset = 0;  // In bytes.
    std::uint32_t selectors = 0;
  };

  std::array<Index, kDirectWidth> directions{};
  std::array<Index, kDirectWidth> gaps{};  // Bits that are clear in one amplitude of each column.
  // The coordinates, the guards, then the selectors of each table and of the matrix.
  std::array<Parity, kDirectWidth + kMaxIndexBits + kMaxTableSelectorsPerStep + kMaxSelectors>
      parities{};
  std::array<Choice, kMaxTables> tables{};
  Choice matrix;
  Index row_amplitudes = 0;
  std::uint32_t row_bytes = 0;
  std::uint32_t width = 0;
  std::uint32_t guards = 0;
  std::uint32_t table_count = 0;
  bool has_matrix = false;
};

}  // namespace qstride::kernels::cuda
