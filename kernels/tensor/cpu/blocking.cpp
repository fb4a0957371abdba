#include "kernels/tensor/cpu/blocking.h"

#include <algorithm>
#include <cstdlib>
#include <limits>

namespace qstride::kernels::tensor::cpu {
namespace {

enum Group : int { kGroupM, kGroupN, kGroupK, kGroupBatch };

constexpr std::int64_t kSlabBytes = 4 << 20;
constexpr std::int64_t kSmallOperandBytes = 32 << 10;
constexpr std::int64_t kNarrowTileBytes = 256 << 10;
constexpr std::int64_t kTileSide = 256;
constexpr std::int64_t kShortestTileSide = 64;
constexpr double kTilesToShare = 32;
constexpr double kLeastTileProducts = 1 << 20;
constexpr double kPackingCost = 32;  // Of an element, in multiplications.

// The sizes of a job, seen as a batch of matrix products.
struct Matrices {
  Matrices(const ContractJob& job, const Routines& routines)
      : count(volume(job.batch)),
        sides{volume(job.m), volume(job.n)},
        depth(volume(job.k)),
        bytes(static_cast<std::int64_t>(element_bytes(working_type(job.type)))),
        patch{routines.tile_vectors * routines.vector_bytes / bytes,
              routines.tile_columns / (is_complex(job.type) ? 2 : 1)} {}

  std::int64_t uses() const { return std::min(sides[kA], sides[kB]); }  // Of the larger operand.
  double bytes_of(Operand operand) const {
    return static_cast<double>(sides[operand]) * depth * bytes;
  }
  double larger_bytes() const { return std::max(bytes_of(kA), bytes_of(kB)); }

  std::int64_t count;
  std::array<std::int64_t, 2> sides;
  std::int64_t depth;
  std::int64_t bytes;
  std::array<std::int64_t, 2> patch;  // What the micro-kernel covers of each side.
};

bool has_unit_stride(const Axes& axes, Operand operand) {
  return std::ranges::any_of(axes,
                             [=](const Axis& x) { return std::abs(x.strides[operand]) == 1; });
}

Operand streamed_operand(const ContractJob& job, const Matrices& size) {
  // Where D outweighs both operands, it is written in the order of its memory.
  if (8 * size.depth < size.uses() && size.larger_bytes() < kSlabBytes) {
    return stride_range(job.n, kD).second > stride_range(job.m, kD).second ? kB : kA;
  }
  return size.sides[kB] > size.sides[kA] ? kB : kA;
}

// The volumes wanted of a tile, by Group.
std::array<std::int64_t, 3> tile_targets(const ContractJob& job, const Matrices& size,
                                         Operand streamed, bool from_memory,
                                         std::int64_t cache_bytes) {
  const Operand resident = streamed == kA ? kB : kA;
  std::array<std::int64_t, 3> targets{};
  targets[kGroupK] = kTileSide;
  // An operand that is used a few times only is better read in long runs than to a great depth.
  if (from_memory && size.uses() <= 32 && size.sides[streamed] >= kTileSide &&
      !has_unit_stride(job.k, streamed)) {
    targets[kGroupK] = size.uses() <= 2 ? 8 : 64;
  }
  const std::int64_t depth = 2 * size.depth <= 3 * targets[kGroupK] ? size.depth : targets[kGroupK];
  const std::int64_t room =
      size.uses() <= 128 ? std::min(cache_bytes, kNarrowTileBytes) : cache_bytes;
  targets[resident] = resident == kA ? cache_bytes / size.bytes / kTileSide : kTileSide;
  targets[streamed] = room / size.bytes / std::max(depth, std::min(size.uses(), targets[resident]));

  // A job of middle size gets smaller tiles, so that threads can share it. A deep one has parts.
  double tiles = static_cast<double>(size.count) * ceil_div(size.depth, kDepthForParts);
  std::array<std::int64_t, 2> sides{};
  for (const Operand x : {kA, kB}) {
    sides[x] = std::min(targets[x], size.sides[x]);
    tiles *= static_cast<double>(size.sides[x]) / sides[x];
  }
  for (; tiles < kTilesToShare; tiles *= 2) {
    const Operand longer = sides[kA] > sides[kB] ? kA : kB;
    const double products = static_cast<double>(sides[kA] * sides[kB]) * size.depth;
    if (sides[longer] < 2 * kShortestTileSide || products < 2 * kLeastTileProducts) break;
    targets[longer] = sides[longer] /= 2;
  }
  return targets;
}

// Makes the tiles cover the first `length` neighbours in D, if there are as many.
void cover_run(std::span<Cut> m, std::int64_t length) {
  std::int64_t run = 1;
  for (Cut& cut : m) {
    if (cut.axis.strides[kD] != run) break;
    while (cut.tile < cut.axis.extent && run * cut.tile < length)
      cut.tile = std::min(2 * cut.tile, cut.axis.extent);
    run *= cut.tile;
  }
}

// Packing pays for an operand that is read many times and does not fit the first-level cache.
std::array<bool, 2> worth_packing(const ContractJob& job, const Matrices& size,
                                  std::int64_t m_tiles) {
  const bool b_pays = has_unit_stride(job.k, kB) ? m_tiles > 1 || job.k.size() > 1
                                                 : size.sides[kA] > 2 * size.patch[kA];
  return {size.bytes_of(kA) > kSmallOperandBytes && size.sides[kB] > 2 * size.patch[kB],
          size.bytes_of(kB) > kSmallOperandBytes && b_pays};
}

}  // namespace

Blocking::Blocking(const ContractJob& job, Type output, const Routines& routines) {
  const Matrices size(job, routines);
  streamed = streamed_operand(job, size);
  resident = streamed == kA ? kB : kA;
  const bool from_memory = size.count * size.larger_bytes() > 8.0 * routines.cache_bytes;

  std::vector<Cut> cuts;
  cuts.reserve(job.m.size() + job.n.size() + job.k.size() + job.batch.size());
  const auto add = [&](const Axes& axes, Group group, Operand order) {
    for (const Axis& axis : axes) cuts.push_back({axis, group});
    std::ranges::sort(std::span(cuts).last(axes.size()), {},
                      [=](const Cut& cut) { return std::abs(cut.axis.strides[order]); });
  };
  add(job.m, kGroupM, kD);
  cover_run(cuts, size.patch[kA]);  // Only such runs can be stored straight from registers.
  add(job.n, kGroupN, kD);
  add(job.k, kGroupK, kB);
  grow_tiles(cuts, tile_targets(job, size, streamed, from_memory, routines.cache_bytes));
  add(job.batch, kGroupBatch, kD);
  sides = {Tiling(cuts, kGroupM), Tiling(cuts, kGroupN)};
  k = Tiling(cuts, kGroupK);
  batch = Tiling(cuts, kGroupBatch);

  const BlockRules rules{job.type, output, job.semiring,
                         worth_packing(job, size, sides[kA].count())};
  blocks.reserve(sides[kA].shapes() * sides[kB].shapes() * k.shapes());
  for (int i = 0; i < sides[kA].shapes(); ++i) {
    for (int j = 0; j < sides[kB].shapes(); ++j) {
      for (int l = 0; l < k.shapes(); ++l) {
        blocks.emplace_back(sides[kA].shape(i), sides[kB].shape(j), k.shape(l), rules, routines);
      }
    }
  }

  for (int i = 0; from_memory && i < sides[streamed].shapes() * k.shapes(); ++i) {
    Axes tile = sides[streamed].shape(i / k.shapes());
    for (const Axis& axis : k.shape(i % k.shapes())) tile.push_back(axis);
    footprints.emplace_back(std::move(tile), streamed, job.type);
  }

  for (const Block& one : blocks) {
    const auto need = [&](Operand operand, std::int64_t least) {
      tile_bytes[operand] = std::max(tile_bytes[operand], Scratch::room(least));
    };
    for (const Operand operand : {kA, kB}) {
      if (one.packings[operand]) need(operand, one.packings[operand]->count * size.bytes);
    }
    if (one.detour)
      need(kD, std::ssize(one.vectors) * std::ssize(one.columns) * routines.vector_bytes);
  }
  const std::int64_t layer =
      sides[resident].count() * sides[resident].tile_volume() * k.tile_volume();
  slab_depth = std::clamp<std::int64_t>(routines.cache_bytes / (layer * size.bytes), 1, k.count());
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
