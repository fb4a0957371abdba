// Chooses the extents of a tile, and the order in which the tiles are visited.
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

// So many tiles along an axis, each `weight` tiles after the other.
struct Sweep {
  int axis = 0;
  std::int64_t count = 1;
  std::int64_t weight = 1;
};

constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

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

  // Covers the axes [begin, end), fastest first, so that tiles that lie side by side in any operand
  // are moved at nearly the same time.
  std::vector<Sweep> sweeps(int begin, int end) const;

 private:
  void resize(int axis, std::int64_t extent);
  bool has(int operand, int axis) const;
  double run_bytes(int operand, const std::vector<std::int64_t>& extents) const;
  double cost() const;
  bool within(const Limits& limits) const;
  bool grow(const Limits& limits);
  void even_out(int axis);

  const Nest& nest_;
  std::vector<std::int64_t> extents_;
  std::vector<std::int64_t> tiles_;
  std::array<std::vector<int>, 4> orders_;
  std::array<std::vector<int>, 4> lacked_;
  std::array<double, 4> sizes_{};  // In bytes.
};

}  // namespace qstride::kernels::tensor::cuda::tiles
