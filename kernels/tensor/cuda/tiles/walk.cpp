#include "kernels/tensor/cuda/tiles/walk.h"

#include <algorithm>
#include <bit>

namespace qstride::kernels::tensor::cuda::tiles {
namespace {

// How many of a line's points to take at a time.
int share(int line, int room) {
  if (line <= room) return line;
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

int Walk::rest(int line) const {
  return static_cast<int>(ceil_div(lines_[line].extent, dealt_[line]));
}

Digits Walk::deal(int room, int lines) {
  lines = std::min(lines, static_cast<int>(lines_.size()));
  Digits digits;
  for (int i = 0; i < lines && room > 1; ++i) {
    const bool last = 2 * rest(i) > room;
    const Digits next =
        last ? finish(i, lines, points(digits), room) : Digits{{i, rest(i), dealt_[i]}};
    for (const Digit& digit : next) {
      if (digit.count == 1) continue;
      digits.push_back(digit);
      dealt_[digit.line] *= digit.count;
      room /= digit.count;
    }
    if (last) break;
  }
  return digits;
}

// The last digits, from this line on. Once a warp has a run, a later line may fill the room better.
Digits Walk::finish(int line, int lines, int dealt, int room) const {
  const auto useful = [&](int i, int count) {
    return static_cast<double>(rest(i)) / static_cast<double>(ceil_div(rest(i), count));
  };
  Digits best{{line, share(rest(line), room), dealt_[line]}};
  double most = 1.2 * useful(line, best[0].count);
  for (const int count : {(rest(line) + 1) / 2, 1}) {
    if (dealt * count < kWarp || 2 * count > room) continue;
    for (int later = line + 1; later < lines; ++later) {
      const int more = share(rest(later), room / count);
      if (const double both = useful(line, count) * useful(later, more); both > most) {
        most = both;
        best = {{line, count, dealt_[line]}, {later, more, dealt_[later]}};
      }
    }
  }
  return best;
}

int Walk::left(int lines) const {
  int product = 1;
  for (int i = 0; i < std::min(lines, static_cast<int>(lines_.size())); ++i) product *= rest(i);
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
