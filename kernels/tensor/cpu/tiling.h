// Cuts a nest of loops into tiles that every operand reads or writes in long runs.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "kernels/tensor/jobs.h"

namespace qstride::kernels::tensor::cpu {

using Offset = std::int64_t;
using Position = std::array<Offset, 4>;  // By Operand, in elements.

constexpr std::int64_t round_up(std::int64_t a, std::int64_t b) { return ceil_div(a, b) * b; }

constexpr Position operator+(Position a, const Position& b) {
  for (int operand = kA; operand <= kD; ++operand) a[operand] += b[operand];
  return a;
}

// Wherever a list of axes numbers its elements here, the first axis runs fastest.

// Into the order of the operand's memory; the axes that it lacks come last.
void sort_axes(Axes& axes, Operand operand);

// Lays the operand out densely, with neighbours `stride` apart. Returns the stride of one more
// axis.
Offset make_dense(std::span<Axis> axes, Operand operand, Offset stride = 1);

// How many of the first elements are neighbours in the operand's memory.
std::int64_t first_run(std::span<const Axis> axes, Operand operand);

// The least and the greatest size of a stride.
std::pair<Offset, Offset> stride_range(std::span<const Axis> axes, Operand operand);

// The elements that the operand has on these axes.
std::int64_t elements(std::span<const Axis> axes, Operand operand);

// The place of one element in two operands, in bytes.
struct Pair {
  Offset first;
  Offset second;
};

std::vector<Pair> offsets(std::span<const Axis> axes, Operand first, Operand second, Offset bytes);

// An axis, the extent of a tile along it, and the group of axes that it counts towards.
struct Cut {
  Axis axis;
  int group = 0;
  std::int64_t tile = 1;
};

// Enlarges the tiles until each group's volume is near its target. Each step lengthens the runs of
// the operand that loses most by their ends. A tile's extent is the axis's, a power of two, or a
// multiple of 16.
void grow_tiles(std::span<Cut> cuts, std::span<const std::int64_t> targets);

// The tiles of one group. The last along an axis may be smaller, so they have a few shapes.
class Tiling {
 public:
  struct Place {
    Position start{};
    int shape = 0;
  };

  Tiling() = default;
  Tiling(std::span<const Cut> cuts, int group);

  std::int64_t count() const { return count_; }
  int shapes() const { return shapes_; }
  std::int64_t tile_volume() const { return tile_volume_; }  // That of shape 0, the largest.
  Axes shape(int number) const;

  Place place(std::int64_t number) const {
    Place place;
    for (auto side = sides_.begin(); number != 0; ++side) {
      if (side->count == 1) continue;
      const std::int64_t rest = number < side->count ? 0 : number / side->count;
      const std::int64_t digit = number - rest * side->count;
      for (int operand = kA; operand <= kD; ++operand) {
        place.start[operand] += digit * side->tile.extent * side->tile.strides[operand];
      }
      if (digit == side->count - 1) place.shape |= side->shape_bit;
      number = rest;
    }
    return place;
  }

 private:
  struct Side {
    Axis tile;
    std::int64_t count;
    std::int64_t last_extent;
    int shape_bit;  // Zero if the last tile is like the others.
  };

  std::vector<Side> sides_;
  std::int64_t count_ = 1;
  std::int64_t tile_volume_ = 1;
  int shapes_ = 1;
};

}  // namespace qstride::kernels::tensor::cpu
