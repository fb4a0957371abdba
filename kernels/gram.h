// How both devices multiply a matrix of amplitudes by its adjoint.
//
// The real part of that product is symmetric and its imaginary part antisymmetric, so their sum
// holds both. With amplitudes x + iy, entry (a, b) of the sum is that of x_a (x_b - y_b) +
// y_a (x_b + y_b): a real product, with half the arithmetic of the complex one.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>

#include "kernels/amplitude_range.h"
#include "kernels/anywhere.h"
#include "kernels/subspace.h"

namespace qstride::kernels {

// The product is summed in double and in a fixed order, and written whole and exactly Hermitian.
struct GramJob {
  AmplitudeRange matrix;  // The first `row_bits` columns number its rows. The others are summed.
  int row_bits = 0;
  Complex* out = nullptr;   // Row by row, on the same device.
  bool unit_trace = false;  // Whether to divide the product by its trace.
};

// The kernels multiply *lines*: the rows, in the order of their addresses. Where those do not fill
// a tile, summed directions number further lines, and are traced out at the end. A *panel* is the
// part of a tile's lines that is in fast memory at one time.
struct GramPlan {
  GramPlan(const GramJob& job, int tile_bits, int depth_bits) {
    const auto columns = job.matrix.range.columns;
    const Basis rows(columns.first(job.row_bits));
    Vectors lines = Subspace(rows.vectors()).reduced_rows();
    for (const Index line : lines) row_of_line.push_back(rows.expand(line).selection);
    for (const Index step : Subspace(columns.subspan(job.row_bits)).reduced_rows()) {
      (depth.size() < depth_bits  ? depth
       : lines.size() < tile_bits ? lines
                                  : panels)
          .push_back(step);
    }
    for (const Index line : lines) (in_tile.size() < tile_bits ? in_tile : tiles).push_back(line);
  }

  int line_bits() const { return in_tile.size() + tiles.size(); }

  // The directions of a panel, nearest first, and what each does to the place in fast memory.
  // `cell` gives that place, linearly, for a line of the tile and a step of the depth.
  template <class Cell>
  std::pair<Vectors, Vectors> panel_order(Cell cell) const {
    std::pair<Vectors, Vectors> order;
    for (int line = 0, step = 0; line < in_tile.size() || step < depth.size();) {
      const bool is_line =
          step == depth.size() || (line < in_tile.size() && in_tile[line] < depth[step]);
      order.second.push_back(is_line ? cell(bit(line), 0) : cell(0, bit(step)));
      order.first.push_back(is_line ? in_tile[line++] : depth[step++]);
    }
    return order;
  }

  Vectors in_tile;
  Vectors tiles;
  Vectors depth;
  Vectors panels;
  Vectors row_of_line;
};

// The real and the imaginary part of the product of lines a and b, from the real sums.
QSTRIDE_ANYWHERE std::array<double, 2> gram_entry(const double* sums, std::size_t pitch,
                                                  int line_bits, int row_bits, Index a, Index b) {
  double straight = 0;
  double mirrored = 0;
  for (Index traced = 0; traced < bit(line_bits); traced += bit(row_bits)) {
    straight += sums[(traced + a) * pitch + traced + b];
    mirrored += sums[(traced + b) * pitch + traced + a];
  }
  return {(straight + mirrored) / 2, (straight - mirrored) / 2};
}

}  // namespace qstride::kernels
