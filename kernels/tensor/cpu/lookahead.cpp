#include "kernels/tensor/cpu/lookahead.h"

#include <algorithm>

namespace qstride::kernels::tensor::cpu {

Footprint::Footprint(Axes tile, Operand operand, Type type) {
  const auto bytes = static_cast<Offset>(element_bytes(type));
  std::erase_if(tile, [=](const Axis& axis) { return axis.strides[operand] == 0; });
  sort_axes(tile, operand);
  // A run steps over gaps that are shorter than a line.
  run_bytes = bytes;
  auto axis = tile.begin();
  for (; axis != tile.end(); ++axis) {
    const Offset step = axis->strides[operand] * bytes;
    if (step < 0 || step >= run_bytes + kCacheLineBytes) break;
    run_bytes += (axis->extent - 1) * step;
  }
  runs = offsets({axis, tile.end()}, operand, operand, bytes);
}

}  // namespace qstride::kernels::tensor::cpu
