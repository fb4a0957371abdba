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

// Of a block of the tile kernel: four warps, which Hopper calls a warp group.
inline constexpr int kThreadBits = 7;
inline constexpr int kWarpBits = kThreadBits - kLaneBits;

// Global and shared memory exchange pieces of 16 bytes, eight of which fill the 32 banks.
inline constexpr int kPieceBytes = 16;
inline constexpr int kBankPieceBits = 3;

// Brings amplitudes up to 1 into the range of a half, leaving the most room below.
inline constexpr float kHalfScale = 0x1p15F;

// Probes are summed in fixed point, so that the order of the tiles does not matter.
using FixedSum = unsigned long long;  // NOLINT(google-runtime-int): as atomicAdd takes it.
inline constexpr float kFixedOne = 0x1p60F;
inline constexpr int kAxisCount = 3;

// The shape of one build of the tile kernel.
struct Geometry {
  Precision precision = Precision::kDouble;
  int tile_bits = 0;

  constexpr bool single() const { return precision == Precision::kSingle; }
  constexpr int register_bits() const { return tile_bits - kThreadBits; }
  constexpr int tile_bytes() const {
    return static_cast<int>(amplitude_bytes(precision)) << tile_bits;
  }
  // The width of a step on tensor cores.
  constexpr int tensor_width() const { return single() ? 4 : 3; }
  // The most of a StepKind::kAxes, whose column fills 64 registers.
  constexpr int probed_wires() const { return single() ? 4 : 3; }
  // One matrix of a step on tensor cores, as tensor cores read it.
  constexpr int fragment_bytes() const { return single() ? 4096 : 2048; }
  // So many amplitudes make one piece, as a power of two,
  constexpr int piece_bits() const { return single() ? 1 : 0; }
  // and so many fill the banks.
  constexpr int bank_bits() const { return piece_bits() + kBankPieceBits; }

  bool operator==(const Geometry&) const = default;
};

// 64 KiB tiles where three fit a multiprocessor, else 32 KiB.
constexpr Geometry geometry_for(Precision precision, bool large) {
  return {precision, (precision == Precision::kSingle ? 12 : 11) + (large ? 1 : 0)};
}

// How a card runs passes.
struct Target {
  Geometry geometry;
  bool tensor_cores = false;
  bool warp_groups = false;  // Whether tensor-core steps may be StepKind::kWarpGroup.
};

// All that a step must know of one amplitude. Each field is affine over GF(2) in the position, so
// the word of a sum of positions is the XOR of their words.
struct alignas(16) Word {
  static constexpr int kCellBits = 16;
  static constexpr int kNextShift = kCellBits + kMaxSelectors;

  // From the lowest bit: the byte in shared memory, the matrix's number, and that of the next
  // step's matrix if it is staged.
  std::uint32_t cell = 0;
  std::uint32_t tables = 0;  // The array numbers of all tables, side by side.
  std::uint64_t failed = 0;  // A bit for each guard that does not hold.

  constexpr std::uint32_t byte() const { return cell & ((1U << kCellBits) - 1); }
  constexpr std::uint32_t matrix() const { return cell % (1U << kNextShift) >> kCellBits; }
  constexpr std::uint32_t next_matrix() const { return cell >> kNextShift; }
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
  // The same, where the matrix is staged: the four warps multiply
  // together. Single precision on Hopper only.
  kWarpGroup,
  // Threads share columns: the top width - kWideRowBits thread bits pick rows, and add nothing to
  // the word. `registers` holds the directions, then steps between columns. The matrix is stored
  // column by column, in Gray code order.
  kWide,
  // The next two sum probes, and write nothing. Bit j of Word::failed is the sign in slot j, and
  // lane j's Word::tables is the number of that slot's sum. Here all have the direction
  // registers[0], and no other register changes a sign.
  kProbes,
  // X, Y and Z of each of width - 1 wires in turn, as in kernels/backend.h: `registers` holds u,
  // then the v of each wire. A probe's sign changes only along u and, for Y and Z, its own v.
  kAxes,
  // Ends a tile. A thread's registers are those of a piece, then its accesses. The next step is
  // the first of the next tile.
  kStore,
};

constexpr bool on_tensor_cores(StepKind kind) {
  return kind == StepKind::kTensor || kind == StepKind::kWarpGroup;
}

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
  // The first step that splits floats into halves multiplies the tile by kHalfScale.
  std::uint32_t scales = 0;
  // While a step runs, the next one's code is copied to shared memory. So is its matrix, if it is
  // *staged*: a tensor-core matrix that serves the whole tile.
  std::uint32_t staged = 0;
  std::uint32_t next_staged = 0;
  std::uint32_t next_matrix = 0;
  std::uint32_t slots = 0;  // A bit for each that has a probe.
  float sum_scale = 0;      // From a sum over pairs to a FixedSum.
  std::array<std::uint32_t, 4> padding{};
};
static_assert(sizeof(StepCode) % 128 == 0, "the numbers that follow start on a cache line");

// Hands the pieces of a tile to threads: each bit of a thread's number adds a column, and each of
// its accesses an offset.
struct Walk {
  std::array<std::uint32_t, kThreadBits> threads{};
  std::array<std::uint32_t, 32> accesses{};
};

// The start of the tile kernel's blob; the StepCodes, the store last, and the numbers follow.
struct TileHeader {
  std::uint32_t tiles_claimed = 0;  // The blocks count here.
  std::array<std::uint32_t, 31> padding{};
};

// The tile kernel's arguments. So that they fit 32 bits, addresses count *units* of
// 2^unit_bits pieces; the lowest thread bits pick the piece within a unit.
struct TileCode {
  Walk load;        // Addresses,
  Walk load_bytes;  // and where they go in shared memory.
  Walk store;
  std::uint32_t unit_bits = 0;
  std::uint32_t outer_mask = 0;
  std::uint32_t last_live = 0;
  bool all_live = false;
  bool fresh = false;             // Whether nothing is live.
  bool holds_origin = false;      // Whether address 0 is the first of the whole state.
  bool whole_pieces = false;      // Whether the store finds each piece in one place.
  bool restores_norm = false;     // Whether the store gives a scaled tile the norm that it had.
  float factor = 1;               // If not, what it multiplies by.
  std::uint32_t steps = 0;        // Without the store.
  std::uint32_t number_bits = 0;  // Of a tile within its row.
  std::uint32_t tiles = 0;        // That run, of all rows.
  std::uint32_t row_bytes = 0;    // Between the numbers of two rows.
  Index row_amplitudes = 0;

  // The sums of the probes lie in 2^copy_bits copies for each row, so that few blocks meet at one.
  std::uint32_t probes = 0;
  std::uint32_t copy_bits = 0;

  // Pass::needed, if that leaves some tiles out.
  bool skips_tiles = false;
  std::uint32_t needed_bits = 0;
  std::uint32_t needed_origin = 0;
  std::array<std::uint32_t, 32> needed{};

  static constexpr std::uint32_t kNoTile = ~0U;

  // The tile, counted through all rows, whose turn comes after so many.
  constexpr std::uint32_t tile_after(std::uint32_t count) const {
    if (count >= tiles) return kNoTile;
    if (!skips_tiles) return count;
    std::uint32_t tile = count >> needed_bits << number_bits | needed_origin;
    for (std::uint32_t b = 0; b < needed_bits; ++b) tile ^= (count >> b & 1) != 0 ? needed[b] : 0;
    return tile;
  }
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

  // A block takes 2^column_bits() columns in a row. The guards leave out all but 2^block_bits
  // blocks: first_block ^ combine(block_steps, i), or simply i if they leave out none.
  bool skips_blocks = false;
  std::uint32_t block_bits = 0;
  std::uint32_t first_block = 0;
  std::array<std::uint32_t, 32> block_steps{};

  constexpr int column_bits() const {
    return kDirectThreadBits + kDirectWidth - static_cast<int>(width);
  }

  constexpr int visited_bits() const {
    return static_cast<int>(block_bits) + kDirectThreadBits + kDirectWidth;
  }

  constexpr std::uint32_t block(std::uint32_t i) const {
    if (!skips_blocks) return i;
    std::uint32_t number = first_block;
    for (const std::uint32_t* step = block_steps.data(); i != 0; i >>= 1, ++step) {
      if ((i & 1) != 0) number ^= *step;
    }
    return number;
  }
};

}  // namespace qstride::kernels::cuda
