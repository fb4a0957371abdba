#include "kernels/cpu/wide_tile.h"

#include <algorithm>
#include <bit>

namespace qstride::kernels::cpu {

std::optional<Pass> with_wider_tiles(const Pass& pass, Index columns) {
  constexpr int kFewestNumberBits = 3;
  int width = 0;
  for (const Step& step : pass.steps) width = std::max(width, step.width());
  const int bits =
      std::min(width + std::countr_zero(columns), pass.address_bits - kFewestNumberBits);
  if (bits <= pass.tile.size()) return std::nullopt;

  // The lowest bits of a tile's number become the highest of a cell, so no position changes.
  Pass wider = pass;
  const Vectors addresses = pass.position_addresses();
  for (int b = pass.tile.size(); b < bits; ++b) {
    wider.tile.push_back(addresses[b]);
    if (!pass.source.empty()) wider.source.push_back(bit(b));
  }
  return wider;
}

}  // namespace qstride::kernels::cpu
