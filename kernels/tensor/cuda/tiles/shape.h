// Chooses the extents of a tile.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "kernels/tensor/jobs.h"

namespace qstride::kernels::tensor::cuda::tiles {

// A job as far as its layout goes. An operand that is not read by tiles has 0 bytes.
struct Nest {
  Axes axes;
  int kept = 0;                // The first so many axes are D's, and the others are folded.
  std::array<int, 4> bytes{};  // Of an element, by Operand.
  int cell_bytes = 0;          // Of a partial result; 0 for a map.
};

// The most that a tile may have.
struct Limits {
  std::int64_t input_bytes = 0;
  std::int64_t volume = 0;
  std::int64_t outputs = 0;
  std::int64_t outputs_of_long_fold = 0;  // If it takes several tiles to finish them.
};

// Whether it is a map, and most of the rows that it writes start within a sector of 32 bytes.
bool writes_split_sectors(const Nest& nest);

class Shape {
 public:
  // The nest must outlive it.
  Shape(const Nest& nest, const Limits& limits);

  int extent(int axis) const { return static_cast<int>(extents_[axis]); }
  std::int64_t tiles(int axis) const { return tiles_[axis]; }
  // The extent of the axis's last tile.
  int last_extent(int axis) const {
    return static_cast<int>(nest_.axes[axis].extent - (tiles_[axis] - 1) * extents_[axis]);
  }

  // The axes that the operand has, from its smallest stride up.
  const std::vector<int>& order(int operand) const { return orders_[operand]; }
  // The input with the most bytes.
  int largest_input() const;

  bool splits_sectors(int operand) const { return operand == kD && splits_sectors_; }
  double bytes(int operand) const { return sizes_[operand]; }
  // The bytes of a box that follow each other in the operand.
  double run_bytes(int operand, const std::vector<std::int64_t>& extents) const;

 private:
  void resize(int axis, std::int64_t extent);
  bool has(int operand, int axis) const;
  std::int64_t grain(int axis) const;
  double cost() const;
  bool within(const Limits& limits) const;
  bool grow(const Limits& limits);
  void even_out(int axis);

  const Nest& nest_;
  bool splits_sectors_;
  std::vector<std::int64_t> extents_;
  std::vector<std::int64_t> tiles_;
  std::array<std::vector<int>, 4> orders_;
  std::array<std::vector<int>, 4> lacked_;
  std::array<double, 4> sizes_{};  // In bytes.
};

}  // namespace qstride::kernels::tensor::cuda::tiles
