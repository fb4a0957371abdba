#include "kernels/tensor/cpu/block.h"

#include <algorithm>
#include <numeric>

namespace qstride::kernels::tensor::cpu {
namespace {

// The number of first axes that make up a run of the given length.
std::size_t axes_in_run(const Axes& axes, std::int64_t run) {
  std::size_t count = 0;
  for (std::int64_t covered = 1; covered < run; ++count) covered *= axes[count].extent;
  return count;
}

// Splits an axis, if need be, so that the first axes make up a panel that is a multiple of `width`
// and divides the run. Returns its length, or zero if there is none.
std::int64_t split_panel(Axes& m, std::int64_t run, std::int64_t width) {
  std::int64_t panel = 1;
  for (std::size_t i = 0; panel < run; panel *= m[i++].extent) {
    const std::int64_t low = width / std::gcd(panel, width);
    if (m[i].extent % low != 0) continue;
    if (m[i].extent > low && low > 1) {
      Axis high{m[i].extent / low, m[i].strides};
      for (Offset& stride : high.strides) stride *= low;
      m[i].extent = low;
      m.insert(m.begin() + i + 1, high);
    }
    return panel * low;
  }
  return 0;
}

// Lays the operand out as `first`, then `second`, then `third`, with at least `pitch` elements for
// `first`, and plans the copy that packs it so.
Block::Packing pack_as(Operand operand, Type type, std::span<Axis> first, std::int64_t pitch,
                       std::span<Axis> second, std::span<Axis> third) {
  Axes axes;
  axes.reserve(first.size() + second.size() + third.size());
  Offset stride = 1;
  for (const std::span<Axis> part : {first, second, third}) {
    for (Axis& axis : part) {
      axes.push_back({axis.extent, {axis.strides[operand], 0, 0, stride}});
      axis.strides[operand] = stride;
      stride *= axis.extent;
    }
    stride = std::max(stride, pitch);
  }
  return {Copy(std::move(axes), static_cast<int>(element_bytes(type)), kA), stride,
          volume(first) < pitch};
}

}  // namespace

Block::Block(Axes m, Axes n, Axes k, const BlockRules& rules, const Routines& routines) {
  const Type type = working_type(rules.type);
  const auto bytes = static_cast<Offset>(element_bytes(type));
  const std::int64_t lanes = routines.vector_bytes / bytes;
  const std::int64_t height = volume(m);

  std::int64_t run = first_run(m, kD);
  const bool wasteful = run < height && 4 * round_up(run, lanes) > 5 * run;
  if (run < lanes || wasteful || rules.output != type) {
    Axes tile = m;
    tile.insert(tile.end(), n.begin(), n.end());
    const Outlet outlet(tile, rules.output, rules.semiring);
    run = make_dense(m, kD);
    make_dense(n, kD, std::max(height, lanes));
    std::ranges::copy(n, std::ranges::copy(m, tile.begin()).out);
    detour = {Copy::gather(tile, kD, type), outlet, volume(tile)};
  }

  const std::int64_t common = std::min(run, first_run(m, kA));
  const bool in_place = common >= lanes && (common == run || common % lanes == 0);
  if (in_place && !rules.pack[kA] && rules.type == type) {
    run = common;
  } else {
    // A packed panel holds a few vectors for each k in turn.
    std::int64_t panel = split_panel(m, run, routines.tile_vectors * lanes);
    if (panel == 0 || panel > 2 * routines.tile_vectors * lanes) panel = split_panel(m, run, lanes);
    if (panel != 0) run = panel;
    const std::size_t low = axes_in_run(m, run);
    packings[kA] =
        pack_as(kA, rules.type, std::span(m).first(low), lanes, k, std::span(m).subspan(low));
  }
  if (rules.pack[kB] || rules.type != type) packings[kB] = pack_as(kB, rules.type, k, 1, n, {});

  const std::vector<Pair> runs = offsets(std::span(m).subspan(axes_in_run(m, run)), kA, kD, bytes);
  vectors.reserve(runs.size() * ceil_div(run, lanes));
  for (const Pair& start : runs) {
    for (std::int64_t lane = 0; lane < run; lane += lanes) {
      const Offset at = std::max<Offset>(0, std::min(lane, run - lanes)) * bytes;
      vectors.push_back({start.first + at, start.second + at});
    }
  }
  columns = offsets(n, kB, kD, bytes);
  depth = offsets(k, kA, kB, bytes);
}

}  // namespace qstride::kernels::tensor::cpu
