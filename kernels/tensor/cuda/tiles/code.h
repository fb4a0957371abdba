// What the map and fold kernels are told: where each thread loads, reads and stores. It is a kernel
// parameter, and its arithmetic is constexpr so that the host can follow it.
//
// A tile is a box in the job's axes. A block copies each input's part of it to shared memory in
// that input's own order, then walks it in the output's order. Every position is a sum of three
// terms: one for the tile, one for the thread, and one for the step, from a table.
//
// The `edge` of a position holds a bit field for each axis on which a walk can leave the tensor.
// The fields are biased so that the sum carries into a guard bit exactly when it does.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/tensor/divisor.h"
#include "kernels/tensor/jobs.h"

namespace qstride::kernels::tensor::cuda::tiles {

inline constexpr int kWarp = 32;
inline constexpr int kThreadBits = 8;
inline constexpr int kThreads = 1 << kThreadBits;
inline constexpr int kMapBatch = 8;  // A map has a multiple of this many steps.
inline constexpr int kSlots = 4;     // The sums that a thread of a fold keeps at a time.
inline constexpr int kMaxSharedBytes = 72 << 10;

// The steps of a copy come in batches of this many. Two bytes are too few for an asynchronous
// copy, so they pass through registers, and need a longer batch to keep as many in flight.
constexpr int copy_batch(int width) { return width == 2 ? 16 : 4; }

// Guard bits for threads and steps that only fill up a block or a batch.
inline constexpr std::uint32_t kIdleThread = 1U << 31;
inline constexpr std::uint32_t kIdleStep = 1U << 30;
inline constexpr std::uint32_t kIdle = kIdleThread | kIdleStep;

// A position in the copy of an input. Offsets count bytes, here and below.
struct Place {
  std::int64_t global = 0;
  std::uint32_t edge = 0;
  std::uint32_t shared = 0;

  constexpr void add(const Place& unit, std::uint32_t times) {
    global += unit.global * times;
    edge += unit.edge * times;
    shared += unit.shared * times;
  }
};

// A position in the arithmetic.
struct Spot {
  std::int64_t global = 0;  // In D.
  std::uint32_t edge = 0;
  std::uint32_t cell = 0;  // Where the lanes of a fold meet: lane * outputs + output.
  std::array<std::uint32_t, 3> shared{};

  constexpr void add(const Spot& unit, std::uint32_t times) {
    global += unit.global * times;
    edge += unit.edge * times;
    cell += unit.cell * times;
    for (int i = 0; i < 3; ++i) shared[i] += unit.shared[i] * times;
  }
};

// A thread's number, read as digits of which each moves the position by its unit.
template <class Position>
struct Threads {
  std::uint32_t busy = 1;
  std::uint32_t guard = kIdle;
  Position first;
  std::array<Divisor, kThreadBits> radices;
  std::array<Position, kThreadBits> units;

  constexpr Position position(std::uint32_t thread) const {
    Position result = first;
    if (thread >= busy) {
      result.edge |= kIdleThread;
      thread = 0;
    }
    for (int i = 0; thread != 0; ++i) result.add(units[i], radices[i].take_digit(thread));
    return result;
  }
};

// An access moves the aligned piece that holds its position. Where rows are not aligned, each lies
// as far off the alignment in shared memory as in the input, and takes some bytes on either side
// along. The tile's own offset from it, its skew, is added to all positions in shared memory.
struct Load {
  Threads<Place> threads;
  std::int64_t limit = 0;  // Just past the input's last element. Nothing from there on is read.
  int alignment = 1;       // That the input's pointer must have.
  int width = 0;           // The bytes of one access.
  int begin = 0;           // In TileCode::load_steps.
  int end = 0;
  bool prefetch = false;  // Whether L2 takes whole lines, for the tiles beside this one. Width 16.
};

// A tile's term of the positions, by Operand.
struct Origin {
  std::array<std::int64_t, 4> global{};
  std::array<std::uint32_t, 4> edge{};
  bool outside = false;  // Whether its number only fills up a group.
};

// An axis may go in groups of a few tiles: one of the first digits counts within a group, and a
// later one counts the groups, of which the last may be short.
inline constexpr int kGroupBits = 4;
inline constexpr int kGroupDigits = 32 / kGroupBits;
inline constexpr std::uint32_t kGroupMask = (1 << kGroupBits) - 1;

// A digit of a tile's number.
struct TileDigit {
  Divisor radix;
  // If it counts groups: the other digit among the first ones, and its value in the axis's last
  // tile.
  std::uint32_t group_mask = 0;
  std::uint32_t last_of_group = 0;
  std::array<std::uint32_t, 4> edge{};  // Of the axis's last tile.
  std::array<std::int64_t, 4> global{};
};

struct TileCode {
  std::uint32_t kept_tiles = 1;    // They write different parts of D.
  std::uint32_t folded_tiles = 1;  // For each of those.
  int kept_digits = 0;             // The folded ones follow.
  int kept_steps = 0;              // At most kSlots if there are several lanes or folded tiles.
  int folded_steps = 0;            // After the kept ones.
  int outputs = 0;                 // Of a tile, and the threads or slots that share each.
  int lanes = 1;
  bool ragged = false;  // Whether a folded axis has a field in the edge.
  int inputs = 0;
  std::array<Load, 3> loads;
  Threads<Spot> threads;
  std::array<Place, 96> load_steps;
  std::array<Spot, 64> steps;
  std::array<TileDigit, 40> digits;

  constexpr Origin origin(std::uint32_t kept, std::uint32_t folded) const {
    Origin result;
    std::uint32_t first_digits = 0;
    const auto add = [&](std::uint32_t number, int first) {
      for (int i = first; number != 0; ++i) {
        const TileDigit& digit = digits[i];
        const std::uint32_t value = digit.radix.take_digit(number);
        if (i < kGroupDigits) first_digits |= (value & kGroupMask) << kGroupBits * i;
        for (int operand = kA; operand <= kD; ++operand) {
          result.global[operand] += digit.global[operand] * value;
        }
        if (value + 1 != digit.radix.value()) continue;
        const std::uint32_t within = first_digits & digit.group_mask;
        result.outside |= within > digit.last_of_group;
        if (within != digit.last_of_group) continue;
        for (int operand = kA; operand <= kD; ++operand)
          result.edge[operand] += digit.edge[operand];
      }
    };
    add(kept, 0);
    add(folded, kept_digits);
    return result;
  }
};

}  // namespace qstride::kernels::tensor::cuda::tiles
