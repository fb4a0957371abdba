#include "kernels/tensor/cpu/tiling.h"

#include <algorithm>
#include <cstdlib>
#include <limits>

namespace qstride::kernels::tensor::cpu {
namespace {

// Orders strides by size, with zero last.
std::uint64_t memory_rank(Offset stride) {
  return static_cast<std::uint64_t>(std::abs(stride)) - 1;
}

std::int64_t grown(const Cut& cut) { return std::min(2 * cut.tile, cut.axis.extent); }

// Of the operand's axes that the tile does not cover and that pass the test, the finest.
template <class Test>
Cut* finest_open(std::span<Cut> cuts, int operand, const Test& test) {
  Cut* best = nullptr;
  for (Cut& cut : cuts) {
    const Offset stride = cut.axis.strides[operand];
    if (stride == 0 || cut.tile == cut.axis.extent || !test(cut)) continue;
    if (!best || memory_rank(stride) < memory_rank(best->axis.strides[operand])) best = &cut;
  }
  return best;
}

}  // namespace

void sort_axes(Axes& axes, Operand operand) {
  std::ranges::sort(axes, {}, [=](const Axis& axis) { return memory_rank(axis.strides[operand]); });
}

Offset make_dense(std::span<Axis> axes, Operand operand, Offset stride) {
  for (Axis& axis : axes) {
    axis.strides[operand] = stride;
    stride *= axis.extent;
  }
  return stride;
}

std::int64_t first_run(std::span<const Axis> axes, Operand operand) {
  std::int64_t run = 1;
  for (const Axis& axis : axes) {
    if (axis.strides[operand] != run) break;
    run *= axis.extent;
  }
  return run;
}

std::pair<Offset, Offset> stride_range(std::span<const Axis> axes, Operand operand) {
  std::pair<Offset, Offset> range{std::numeric_limits<Offset>::max(), 0};
  for (const Axis& axis : axes) {
    const Offset size = std::abs(axis.strides[operand]);
    range = {std::min(range.first, size), std::max(range.second, size)};
  }
  return range;
}

std::int64_t elements(std::span<const Axis> axes, Operand operand) {
  std::int64_t count = 1;
  for (const Axis& axis : axes) count *= axis.strides[operand] != 0 ? axis.extent : 1;
  return count;
}

std::vector<Pair> offsets(std::span<const Axis> axes, Operand first, Operand second, Offset bytes) {
  std::vector<Pair> table(volume(axes));
  std::int64_t filled = 1;
  for (const Axis& axis : axes) {
    const Pair step{axis.strides[first] * bytes, axis.strides[second] * bytes};
    Pair* out = table.data() + filled;
    for (std::int64_t digit = 1; digit < axis.extent; ++digit) {
      for (const Pair& low : std::span(table).first(filled)) {
        *out++ = {low.first + digit * step.first, low.second + digit * step.second};
      }
    }
    filled *= axis.extent;
  }
  return table;
}

void grow_tiles(std::span<Cut> cuts, std::span<const std::int64_t> targets) {
  // A group may pass its target by half, which saves many a sliver of a last tile.
  std::array<double, 4> room{};
  std::array<double, 4> whole{1, 1, 1, 1};
  std::array<double, 4> sizes{1, 1, 1, 1};
  for (const Cut& cut : cuts) {
    whole[cut.group] *= cut.axis.extent;
    for (int operand = kA; operand <= kD; ++operand) {
      if (cut.axis.strides[operand] != 0) sizes[operand] *= cut.axis.extent;
    }
  }
  for (std::size_t group = 0; group < targets.size(); ++group) room[group] = 1.5 * targets[group];
  for (Cut& cut : cuts) {
    if (whole[cut.group] <= 1.5 * targets[cut.group]) cut.tile = cut.axis.extent;
    room[cut.group] /= cut.tile;
  }

  const auto fits = [&](const Cut& cut) { return grown(cut) <= room[cut.group] * cut.tile; };
  while (true) {
    const auto open = std::ranges::find_if(
        cuts, [&](const Cut& cut) { return cut.tile < cut.axis.extent && fits(cut); });
    if (open == cuts.end()) break;
    Cut* chosen = &*open;
    double most_runs = 0;
    for (const int operand : {kD, kA, kB, kC}) {
      Cut* const next = finest_open(cuts, operand, fits);
      if (!next) continue;
      // Where the run ends at an axis that cannot grow, this only keeps the runs near each other.
      const double span = static_cast<double>(std::abs(next->axis.strides[operand])) * next->tile;
      double run = 1;
      for (const Cut& cut : cuts) {
        const Offset stride = cut.axis.strides[operand];
        if (stride != 0 && std::abs(stride) < span) run *= cut.tile;
      }
      const bool lengthens = next == finest_open(cuts, operand, [](const Cut&) { return true; });
      const double runs = sizes[operand] / run / (lengthens ? 1 : 64);
      if (runs > most_runs) {
        most_runs = runs;
        chosen = next;
      }
    }
    room[chosen->group] *= static_cast<double>(chosen->tile) / grown(*chosen);
    chosen->tile = grown(*chosen);
  }

  for (Cut& cut : cuts) {
    if (cut.tile <= 16 || cut.tile == cut.axis.extent) continue;
    const std::int64_t even = ceil_div(cut.axis.extent, ceil_div(cut.axis.extent, cut.tile));
    cut.tile = std::min(cut.tile, round_up(even, std::max<std::int64_t>(16, cut.tile / 8)));
  }
}

Tiling::Tiling(std::span<const Cut> cuts, int group) {
  sides_.reserve(std::ranges::count(cuts, group, &Cut::group));
  for (const Cut& cut : cuts) {
    if (cut.group != group) continue;
    const std::int64_t count = ceil_div(cut.axis.extent, cut.tile);
    const std::int64_t last = cut.axis.extent - (count - 1) * cut.tile;
    sides_.push_back({{cut.tile, cut.axis.strides}, count, last, last < cut.tile ? shapes_ : 0});
    if (last < cut.tile) shapes_ *= 2;
    count_ *= count;
    tile_volume_ *= cut.tile;
  }
}

Axes Tiling::shape(int number) const {
  Axes axes;
  axes.reserve(sides_.size());
  for (const Side& side : sides_) {
    const std::int64_t extent = number & side.shape_bit ? side.last_extent : side.tile.extent;
    if (extent > 1) axes.push_back({extent, side.tile.strides});
  }
  return axes;
}

}  // namespace qstride::kernels::tensor::cpu
