// A pass as the SIMD kernels read it: every address and coefficient worked out once, for all tiles.
// Offsets count reals, in a tile's buffer (see layout.h) or in the program's numbers.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <vector>

#include "kernels/cpu/buffer.h"
#include "kernels/cpu/layout.h"
#include "kernels/cpu/probe_sweep.h"
#include "kernels/cpu/walk.h"
#include "kernels/pass.h"

namespace qstride::kernels::cpu {

// A cursor holds all that a sweep needs to know of one column of packs, as a linear function of
// its position: in the low bits the offset of its first cell, and above them, for the matrix and
// each table, the number of the set of coefficients to use.
using Cursor = Index;
inline constexpr int kOffsetBits = kMaxTileBits + 1;

inline constexpr int kMaxSweepWidth = 2;

// Equally long sets of coefficient vectors, which hold a number for each lane.
struct Sets {
  std::size_t offset = 0;
  int shift = 0;
  Index mask = 0;

  Index number(Cursor cursor) const { return (cursor >> shift) & mask; }
  std::size_t locate(Cursor cursor, std::size_t set_size) const {
    return offset + number(cursor) * set_size;
  }
};

// Below kDense, a form is a mask: entry (row, column) of the matrix is imaginary if row ^ column
// flips the mask and real if not, and has one coefficient vector.
using Form = int;
inline constexpr Form kDense = 1 << kMaxSweepWidth;

// A dense 3 x 3 matrix on places 1 to 3, and then a real mix of places 0 and 3, which takes 33
// products where kDense takes 48. Every two-qubit gate is one, up to the one-qubit gates after it.
// The vectors are c, t and s of the mix [c t; s 1], and then the entries as for kDense.
inline constexpr Form kSchmidt = kDense + 1;
inline constexpr int kMixVectors = 3;

// What chooses a sweep's kernel.
struct SweepKind {
  int pack_width = 0;     // Directions that lead to another pack. They come first.
  int lane_width = 0;     // Directions that stay in the pack.
  bool retwists = false;  // The lanes are shuffled as they are loaded, into a new twist.
  Form form = kDense;

  static constexpr int kWidths = kMaxSweepWidth + 1;
  static constexpr int kCount = kWidths * kWidths * 2 * (kSchmidt + 1);
  static constexpr SweepKind numbered(int number) {
    const int rest = number / kWidths / kWidths;
    return {number % kWidths, number / kWidths % kWidths, rest % 2 == 1, rest / 2};
  }
  constexpr int number() const {
    return pack_width + kWidths * (lane_width + kWidths * (2 * form + (retwists ? 1 : 0)));
  }

  constexpr bool may_be_schmidt() const { return width() == kMaxSweepWidth && !retwists; }
  constexpr int width() const { return pack_width + lane_width; }

  // A dense 4 x 4 matrix uses three multiplications for each complex product, not four. An entry
  // a + ib is then stored as a, a + b, b - a.
  constexpr int vectors_per_entry() const { return form < kDense ? 1 : width() == 2 ? 3 : 2; }

  // A matrix has a row for each pack of a column and an entry for each place.
  constexpr int matrix_vectors() const {
    if (form == kSchmidt) return kMixVectors + 9 * vectors_per_entry();
    return vectors_per_entry() << pack_width << width();
  }
  constexpr int table_vectors() const { return 2 << pack_width; }
};

// A step of width 2 at most, run in registers with a lane for each cell of a pack.
struct Sweep {
  // A defaulted one would clear the unused items of the lists.
  Sweep() {}  // NOLINT(modernize-use-equals-default)

  SweepKind kind;
  std::array<Index, kMaxSweepWidth> strides{};  // The offsets of the directions.
  // In the form kSchmidt, an offset to a further column for each direction that stays in the pack.
  ShortList<Index, kMaxSweepWidth> spares;
  Sets matrix;
  ShortList<Sets, kMaxTables + 1> tables;
  Cursor origin = 0;
  Walk columns;   // Of a group, in which they have the same coefficients.
  Walk groups;    // Of a block.
  Walk blocks;    // Of a tile.
  Vectors tiles;  // A cursor for each bit of the tile's number.

  // Bit s tells that the sweep changes nothing where the matrix's set is s. Zero with over 64 sets.
  Index idle_sets = 0;
  bool is_idle(Cursor cursor) const { return (idle_sets >> matrix.number(cursor) % 64 & 1) != 0; }
};

// Any step, run with a lane for each of several columns, which are collected cell by cell.
struct ColumnStep {
  // Adding `direction` where `parity` is 0 makes it 1. Without a direction it is constant in a
  // tile.
  struct Condition {
    Parity parity;
    Index direction;
  };

  const Step* step = nullptr;
  const Complex* values = nullptr;

  // Met in this order, they take a tile's first position to the first of its columns to be changed.
  std::vector<Condition> conditions;
  Vectors cell_offsets;  // For each bit of a cell.
  Walk places;           // Offsets within a column.
  Walk columns;          // Directions; those that keep the matrix come first.
  Walk column_offsets;
};

// A step that runs on the state itself (see direct.h). A column is a vector for each place, and its
// cursor has the address of the first in its low bits, and the number of a set above them. A set
// has two vectors for each entry (a + ib) of a row of the matrix: a, a and -b, b for each
// amplitude.
struct DirectStep {
  static constexpr int kSetShift = 56;

  int width = 0;
  int vector_width = 0;  // Directions that lead to another vector. Only their places have rows.
  std::array<Index, 1 << kMaxSweepWidth> places{};  // What each adds to an address.
  Cursor origin = 0;
  Walk columns;   // Of a part. Only those in which an amplitude passes the guards are visited.
  Vectors parts;  // A cursor for each bit of a part's number.
  Index part_count = 0;
  Index part_amplitudes = 0;
};

// Sweeps whose directions span so little that the tile falls into blocks which fit the L1 cache.
// Each block goes through all of them before the next one starts.
inline constexpr int kMaxStageSweeps = 32;
struct Stage {
  int sweeps = 0;  // None in a stage that is one ColumnStep or one ProbeSweep.
  bool probes = false;
};

// A copy between the state and a tile's buffer, by packs where the tile has runs of as many
// neighbours in the state, else by cells.
struct Transfer {
  // Where the cells of such a run lie in the buffer: in one pack, perhaps with the first outside
  // lane 0, or in several. Only a rearranging store finds them scattered.
  enum Lanes { kInOrder, kShuffled, kScattered };

  bool by_packs = false;
  Lanes lanes = kInOrder;
  ShortList<Index, kMaxLaneBits> lane_offsets;  // For each bit of a place in the run.
  Walk addresses;
  Walk offsets;
  Index origin = 0;  // The first offset, in tile 0,
  Vectors tiles;     // and what each bit of the tile's number adds to it.
};

// The coefficient vectors of a program, in the state's precision.
template <class Real>
class Numbers {
 public:
  Real* data() const { return buffer_.template as<Real>(); }
  void clear() { size_ = 0; }

  // Returns the offset of `count` new numbers, aligned for any vector. Others may move.
  std::size_t extend(std::size_t count) {
    constexpr std::size_t kLine = 64 / sizeof(Real);
    const std::size_t offset = size_;
    size_ += (count + kLine - 1) / kLine * kLine;
    if (size_ * sizeof(Real) > buffer_.size()) {
      Buffer larger(2 * size_ * sizeof(Real));
      std::copy_n(data(), offset, larger.as<Real>());
      buffer_ = std::move(larger);
    }
    return offset;
  }

 private:
  Buffer buffer_;
  std::size_t size_ = 0;
};

template <class Real>
struct Program {
  Transfer load;
  Transfer store;
  bool rearranges = false;
  std::vector<Stage> stages;
  std::vector<Sweep> sweeps;
  std::vector<ColumnStep> column_steps;
  std::vector<ProbeSweep> probe_sweeps;
  DirectStep direct;  // In place of all the above.
  Numbers<Real> numbers;
};

}  // namespace qstride::kernels::cpu
