// The probes of a pass as the SIMD kernels read them.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "kernels/backend.h"
#include "kernels/cpu/layout.h"
#include "kernels/cpu/walk.h"

namespace qstride::kernels::cpu {

inline constexpr int kMaxSweepSums = 32;

// One read of a tile, for a few probes. It sums products over runs of columns of packs, along which
// no sign changes, and adds each run to the sums in double. The signs of the lanes come last.
struct ProbeSweep {
  // A defaulted one would clear the unused items of the lists.
  ProbeSweep() {}  // NOLINT(modernize-use-equals-default)

  struct Sum {
    int product;  // Of a pair: 0 for the real part, 1 for the imaginary. Of four: X, Y or Z.
    Index lanes;  // The lane bits that flip its sign.
  };

  // A cursor has the offset of a column in its low bits, and the sign of each sum from here up.
  static constexpr int kSignShift = 32;

  bool of_four = false;            // Whether a column has two directions, u and v, or one.
  bool shuffles = false;           // Whether any of them changes the lane.
  std::array<Index, 2> strides{};  // Their offsets.
  double scale = 1;                // Allows for a direction within a pack, which is walked twice.
  ShortList<Sum, kMaxSweepSums> sums;
  Index origin = 0;
  Walk columns;   // Of a run.
  Walk runs;      // Of a tile.
  Vectors tiles;  // A cursor for each bit of the tile's number.
};

// Takes as many of the first probes as can share a read, and at least one.
void plan_probe_sweep(const Pass& pass, std::span<const Probe> probes, const Layout& layout,
                      ProbeSweep& sweep);

}  // namespace qstride::kernels::cpu
