#include "kernels/tensor/cpu/blocking.h"

#include <algorithm>
#include <cstdlib>
#include <limits>

namespace qstride::kernels::tensor::cpu {
namespace {

enum Group : int { kGroupM, kGroupN, kGroupK, kGroupBatch };

constexpr std::int64_t kSlabBytes = 4 << 20;
constexpr std::int64_t kSmallOperandBytes = 32 << 10;
constexpr std::int64_t kDepth = 256;
constexpr std::int64_t kShallowDepth = 32;
constexpr std::int64_t kWidth = 256;
constexpr double kPackingCost = 32;  // Of an element, in multiplications.

bool has_unit_stride(const Axes& axes, Operand operand) {
  return std::ranges::any_of(axes,
                             [=](const Axis& x) { return std::abs(x.strides[operand]) == 1; });
}

}  // namespace

Blocking::Blocking(const ContractJob& job, Type output, const Routines& routines) {
  const auto bytes = static_cast<std::int64_t>(element_bytes(working_type(job.type)));
  const std::int64_t height = volume(job.m);
  const std::int64_t width = volume(job.n);
  const std::int64_t depth = volume(job.k);
  const std::int64_t patch_height = routines.tile_vectors * routines.vector_bytes / bytes;
  const std::int64_t patch_width = routines.tile_columns / (is_complex(job.type) ? 2 : 1);
  if (width > height) std::swap(streamed, resident);

  std::vector<Cut> cuts;
  cuts.reserve(job.m.size() + job.n.size() + job.k.size() + job.batch.size());
  const auto add = [&](const Axes& axes, Group group, Operand order) {
    for (const Axis& axis : axes) cuts.push_back({axis, group});
    std::ranges::sort(std::span(cuts).last(axes.size()), {},
                      [=](const Cut& cut) { return std::abs(cut.axis.strides[order]); });
  };
  add(job.m, kGroupM, kD);
  add(job.n, kGroupN, kD);
  add(job.k, kGroupK, kB);

  // An operand that is used a few times only is better read in long runs than to a great depth.
  const bool shallow = std::min(height, width) <= kShallowDepth &&
                       !has_unit_stride(job.k, streamed) &&
                       std::max(height, width) * depth * bytes > routines.cache_bytes;
  std::array<std::int64_t, 3> targets{};
  targets[kGroupK] = shallow ? kShallowDepth : kDepth;
  const std::int64_t room = routines.cache_bytes / bytes;
  const std::int64_t tile_depth = std::min(depth, targets[kGroupK]);
  targets[resident] = resident == kA ? room / kDepth : kWidth;
  const std::int64_t across = std::min(std::min(height, width), targets[resident]);
  targets[streamed] = room / std::max(tile_depth, across);

  // D's runs come first, for they decide whether its vectors can be stored directly.
  std::int64_t run = 1;
  for (Cut& cut : std::span(cuts).first(job.m.size())) {
    if (cut.axis.strides[kD] != run) break;
    while (cut.tile < cut.axis.extent && run * cut.tile < patch_height) {
      cut.tile = std::min(2 * cut.tile, cut.axis.extent);
    }
    run *= cut.tile;
  }
  grow_tiles(cuts, targets);
  add(job.batch, kGroupBatch, kD);
  sides = {Tiling(cuts, kGroupM), Tiling(cuts, kGroupN)};
  k = Tiling(cuts, kGroupK);
  batch = Tiling(cuts, kGroupBatch);

  BlockRules rules{job.type, output, job.semiring};
  rules.pack[kA] = height * depth * bytes > kSmallOperandBytes && width > 2 * patch_width;
  rules.pack[kB] = width * depth * bytes > kSmallOperandBytes &&
                   (has_unit_stride(job.k, kB) ? sides[kA].count() > 1 || job.k.size() > 1
                                               : height > 2 * patch_height);
  blocks.reserve(sides[kA].shapes() * sides[kB].shapes() * k.shapes());
  for (int i = 0; i < sides[kA].shapes(); ++i) {
    for (int j = 0; j < sides[kB].shapes(); ++j) {
      for (int l = 0; l < k.shapes(); ++l) {
        blocks.emplace_back(sides[kA].shape(i), sides[kB].shape(j), k.shape(l), rules, routines);
      }
    }
  }

  for (const Block& one : blocks) {
    const auto need = [&](Operand operand, std::int64_t least) {
      tile_bytes[operand] = std::max(tile_bytes[operand], Scratch::room(least));
    };
    for (const Operand operand : {kA, kB}) {
      if (one.packings[operand]) need(operand, one.packings[operand]->count * bytes);
    }
    if (one.detour)
      need(kD, std::ssize(one.vectors) * std::ssize(one.columns) * routines.vector_bytes);
  }
  const std::int64_t layer =
      sides[resident].count() * sides[resident].tile_volume() * k.tile_volume();
  slab_depth = std::clamp<std::int64_t>(routines.cache_bytes / (layer * bytes), 1, k.count());
}

std::array<std::int64_t, 2> Blocking::task_tiles(std::int64_t products, int workers) const {
  std::array<std::int64_t, 2> most{sides[kA].count(), sides[kB].count()};
  const auto limit = [&](Operand operand, std::int64_t bytes_each) {
    if (bytes_each != 0)
      most[operand] = std::clamp<std::int64_t>(kSlabBytes / bytes_each, 1, most[operand]);
  };
  limit(resident, slab_depth * tile_bytes[resident]);
  if (k.count() > 1) limit(resident, 4 * tile_bytes[kD]);
  if (k.count() > slab_depth) limit(streamed, most[resident] * tile_bytes[kD]);
  if (workers == 1) return most;

  // Fewer tasks pack less, and more leave threads idle for less time.
  std::array<std::int64_t, 2> best = most;
  double least_time = std::numeric_limits<double>::infinity();
  const std::int64_t fewest = ceil_div(sides[resident].count(), most[resident]);
  for (std::int64_t pieces = fewest; pieces <= std::min(sides[resident].count(), fewest + workers);
       ++pieces) {
    for (std::int64_t rounds = 1; rounds <= 16; rounds *= 2) {
      const std::int64_t other = std::max<std::int64_t>(1, rounds * workers / (products * pieces));
      std::array<std::int64_t, 2> tiles{};
      tiles[resident] = ceil_div(sides[resident].count(), pieces);
      tiles[streamed] = std::min(most[streamed], ceil_div(sides[streamed].count(), other));
      const std::int64_t tasks = products * ceil_div(sides[kA].count(), tiles[kA]) *
                                 ceil_div(sides[kB].count(), tiles[kB]);
      const auto height = static_cast<double>(tiles[kA] * sides[kA].tile_volume());
      const auto width = static_cast<double>(tiles[kB] * sides[kB].tile_volume());
      const double time = (static_cast<double>(ceil_div(tasks, workers)) + 0.25) *
                          (height * width + kPackingCost * (height + width));
      if (time < least_time) {
        least_time = time;
        best = tiles;
      }
    }
  }
  return best;
}

}  // namespace qstride::kernels::tensor::cpu
