#include "kernels/tensor/cuda/tile_walk.h"

#include <algorithm>
#include <bit>

#include "kernels/tensor/cuda/tile_shape.h"

namespace qstride::kernels::tensor::cuda::tiles {
namespace {

// How many of a line's points to take at a time, if there is not room for all.
int share(int line, int room) {
  if (room == kThreads) return room;  // Whole warps, each at the start of a cache line.
  for (int count = room; 3 * count > 2 * room; --count) {
    if (line % count == 0) return count;
  }
  return static_cast<int>(ceil_div(line, ceil_div(line, room)));
}

}  // namespace

int points(std::span<const Digit> digits) {
  int product = 1;
  for (const Digit& digit : digits) product *= digit.count;
  return product;
}

Digits Walk::deal(int room) {
  Digits digits;
  for (int i = 0; i < static_cast<int>(lines_.size()) && room > 1; ++i) {
    const auto rest = static_cast<int>(ceil_div(lines_[i].extent, dealt_[i]));
    if (rest == 1) continue;
    const int count = rest <= room ? rest : share(rest, room);
    digits.push_back({i, count, dealt_[i]});
    dealt_[i] *= count;
    room /= count;
    if (count < rest) break;
  }
  return digits;
}

int Walk::left(int lines) const {
  int product = 1;
  for (int i = 0; i < lines; ++i)
    product *= static_cast<int>(ceil_div(lines_[i].extent, dealt_[i]));
  return product;
}

Walk::Fields Walk::fields() const {
  Fields result{.units = std::vector<std::uint32_t>(lines_.size())};
  int shift = 0;
  for (std::size_t i = 0; i < lines_.size(); ++i) {
    if (dealt_[i] == lines_[i].last_extent) continue;
    const auto width = static_cast<int>(std::bit_width(static_cast<unsigned>(dealt_[i] - 1)));
    result.fit = shift + width < std::countr_zero(kIdle);
    if (!result.fit) break;
    result.units[i] = 1U << shift;
    result.bias += ((1U << width) - lines_[i].extent) << shift;
    result.guard |= 1U << (shift + width);
    shift += width + 1;
  }
  return result;
}

}  // namespace qstride::kernels::tensor::cuda::tiles
