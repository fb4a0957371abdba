// The plan for copying a tile between two layouts. It holds tables of offsets, so the loops that
// follow it do not depend on the number of axes.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/tensor/cpu/tiling.h"

namespace qstride::kernels::tensor::cpu {

// A Pair is an offset in the source and one in the destination. A cell is an element, or a few
// that are neighbours on both sides.
struct Copy {
  enum class Kind : std::uint8_t {
    kWhole,       // One run of `length` bytes.
    kRuns,        // A run of `length` bytes at each outer + inner.
    kStrides,     // `length` cells, `step` apart, at each outer + inner.
    kCells,       // A cell at each outer + inner.
    kTransposed,  // A cell at each outer + inner + across. Those of `inner` are neighbours in the
                  // source, and those of `across` in the destination.
  };

  Copy() = default;

  // From the strides of kA to those of kD. It follows the order of the memory of `slow`.
  Copy(Axes axes, int element_bytes, Operand slow);

  // Between an operand and a buffer that holds the tile densely.
  static Copy gather(std::span<const Axis> tile, Operand operand, Type type);
  static Copy scatter(std::span<const Axis> tile, Type type);

  Kind kind = Kind::kWhole;
  int cell_bytes = 0;
  std::int64_t length = 0;
  Pair step{};
  std::vector<Pair> outer;
  std::vector<Pair> inner;
  std::vector<Pair> across;
};

}  // namespace qstride::kernels::tensor::cpu
