#include "kernels/tensor/cpu/product.h"

#include <algorithm>
#include <cstring>

namespace qstride::kernels::tensor::cpu {

class ProductKernel::Worker {
 public:
  Worker(const ProductKernel& kernel, const Call& call, std::array<std::int64_t, 2> tiles)
      : kernel_(kernel),
        b_(kernel.blocking_),
        routines_(*kernel.routines_),
        call_(call),
        tiles_(tiles),
        sum_rows_(b_.k.count() > b_.slab_depth ? tiles[b_.streamed] : 1),
        sum_columns_(b_.k.count() > 1 ? tiles[b_.resident] : 1),
        scratch_(Scratch::room(slab_bytes()) + Scratch::room(sums_bytes()) +
                 2 * Scratch::room(packed_bytes()) + 2 * Stream::room(b_.tile_bytes[kD])),
        slab_(scratch_.take(slab_bytes())),
        sums_(scratch_.take(sums_bytes())),
        packed_(scratch_.take(packed_bytes())),
        halves_(scratch_.take(packed_bytes())),
        result_(routines_, scratch_, b_.tile_bytes[kD]),
        addend_(routines_, scratch_, b_.tile_bytes[kD]) {
    product_.type = working_type(kernel.type_);
    product_.semiring = kernel.semiring_;
    product_.conjugate = kernel.conjugate_;
  }

  void run(std::int64_t first, std::int64_t last, Pace pace) {
    const Block& block = b_.blocks.front();
    const bool plain = b_.sides[kA].count() * b_.sides[kB].count() * b_.k.count() == 1 &&
                       !block.packings[kA] && !block.packings[kB];
    for (std::int64_t task = first; task < last; ++task) {
      if (!plain) {
        run_task(task, pace);
        continue;
      }
      // Each of the batch is one call of the micro-kernel.
      pace.tick();
      const Position at = b_.batch.place(task).start;
      multiply(block,
               {element(call_.inputs[kA], at[kA], kernel_.type_),
                element(call_.inputs[kB], at[kB], kernel_.type_)},
               at[kD], 0, sums_);
    }
  }

 private:
  struct Range {
    std::int64_t first;
    std::int64_t last;
  };

  void run_task(std::int64_t task, Pace& pace) {
    std::array<Range, 2> ranges{};
    for (const Operand side : {b_.streamed, b_.resident}) {
      ranges[side] = take_range(task, b_.sides[side].count(), tiles_[side]);
    }
    depth_ = take_range(task, b_.k.count(), kernel_.part_depth_);
    Position start = b_.batch.place(task).start;
    if (depth_.first != 0) start[kD] += depth_.first / kernel_.part_depth_ * kernel_.part_stride_;

    for (std::int64_t top = depth_.first; top < depth_.last; top += b_.slab_depth) {
      const Range slab{top, std::min(depth_.last, top + b_.slab_depth)};
      for (std::int64_t i = ranges[b_.streamed].first; i < ranges[b_.streamed].last; ++i) {
        pace.tick();
        pass(start, i, i - ranges[b_.streamed].first, ranges[b_.resident], slab);
      }
    }
  }

  // Takes the lowest digit off the task's number.
  static Range take_range(std::int64_t& task, std::int64_t count, std::int64_t size) {
    if (size >= count) return {0, count};
    const std::int64_t ranges = ceil_div(count, size);
    const std::int64_t first = task % ranges * size;
    task /= ranges;
    return {first, std::min(count, first + size)};
  }

  std::int64_t slab_bytes() const {
    return b_.slab_depth * tiles_[b_.resident] * b_.tile_bytes[b_.resident];
  }
  std::int64_t sums_bytes() const { return sum_rows_ * sum_columns_ * b_.tile_bytes[kD]; }
  std::int64_t packed_bytes() const { return std::max(b_.tile_bytes[kA], b_.tile_bytes[kB]); }

  // Takes one tile of the streamed side past the slab, which the task's first row packs.
  void pass(const Position& start, std::int64_t tile, std::int64_t row, Range residents,
            Range slab) {
    std::array<Tiling::Place, 2> places;
    places[b_.streamed] = b_.sides[b_.streamed].place(tile);
    std::byte* const sums = sums_ + (sum_rows_ > 1 ? row : 0) * sum_columns_ * b_.tile_bytes[kD];
    std::byte* slot = slab_;
    for (std::int64_t level = slab.first; level < slab.last; ++level) {
      const Tiling::Place k = b_.k.place(level);
      for (std::int64_t j = residents.first; j < residents.last; ++j) {
        places[b_.resident] = b_.sides[b_.resident].place(j);
        const Block& block = b_.block(places[kA].shape, places[kB].shape, k.shape);
        const Position at = start + k.start + places[kA].start + places[kB].start;
        std::array<const std::byte*, 2> data{};
        data[b_.streamed] = fetch(block, b_.streamed, at, packed_, j == residents.first);
        data[b_.resident] = fetch(block, b_.resident, at, slot, row == 0);
        slot += b_.tile_bytes[b_.resident];
        const std::int64_t column = sum_columns_ > 1 ? j - residents.first : 0;
        if (j + 1 == residents.last) look_ahead(start, tile, level, slab);
        multiply(block, data, at[kD], level, sums + column * b_.tile_bytes[kD]);
      }
    }
  }

  // Aims at the streamed tile that follows this one.
  void look_ahead(const Position& start, std::int64_t tile, std::int64_t level, Range slab) {
    if (b_.footprints.empty()) return;
    if (++level == slab.last) {
      const bool more = ++tile < b_.sides[b_.streamed].count();
      if (more) level = slab.first;
      if (!more) tile = 0;
    }
    if (level == b_.k.count()) return;
    const Tiling::Place side = b_.sides[b_.streamed].place(tile);
    const Tiling::Place k = b_.k.place(level);
    const Offset at = (start + side.start + k.start)[b_.streamed];
    ahead_ = {b_.footprints[side.shape * b_.k.shapes() + k.shape],
              element(call_.inputs[b_.streamed], at, kernel_.type_)};
  }

  const std::byte* fetch(const Block& block, Operand operand, const Position& at, std::byte* slot,
                         bool fresh) {
    const std::byte* const source = element(call_.inputs[operand], at[operand], kernel_.type_);
    const auto& packing = block.packings[operand];
    if (!packing) return source;
    if (!fresh) return slot;
    std::byte* const first = kernel_.type_ == product_.type ? slot : halves_;
    // Stale lanes would not reach D, but subnormal ones would be slow.
    if (packing->padded) std::memset(first, 0, packing->count * element_bytes(kernel_.type_));
    routines_.copy(packing->copy, source, first, ahead_);
    if (first != slot) routines_.convert(kernel_.type_, product_.type, first, slot, packing->count);
    return slot;
  }

  void multiply(const Block& block, std::array<const std::byte*, 2> data, Offset at,
                std::int64_t level, std::byte* sums) {
    const void* const addend = call_.inputs[kC];
    const std::byte* const c = addend ? element(addend, at, kernel_.output_) : nullptr;
    std::byte* const d = element(call_.output, at, kernel_.output_);
    const double unit = unit_scale(product_.semiring);
    const bool first = level == depth_.first;
    product_.vectors = block.vectors;
    product_.columns = block.columns;
    product_.depth = block.depth;
    product_.a = data[kA];
    product_.b = data[kB];
    product_.d = block.detour ? sums : d;
    product_.c = first ? (block.detour ? nullptr : c) : product_.d;
    product_.alpha = block.detour ? unit : call_.scales[kA];
    product_.beta = first ? call_.scales[kC] : unit;
    routines_.multiply(product_, ahead_);
    if (!block.detour || level + 1 < depth_.last) return;
    result_.load(block.detour->gather, sums, product_.type, block.detour->count);
    block.detour->outlet.finish(result_, addend_, call_.scales[kA], call_.scales[kC], c, d);
  }

  const ProductKernel& kernel_;
  const Blocking& b_;
  const Routines& routines_;
  const Call& call_;
  std::array<std::int64_t, 2> tiles_;
  std::int64_t sum_rows_;  // The tiles on a detour that are unfinished at one time.
  std::int64_t sum_columns_;
  Scratch scratch_;
  std::byte* slab_;
  std::byte* sums_;
  std::byte* packed_;
  std::byte* halves_;
  Stream result_;
  Stream addend_;
  Product product_;
  Lookahead ahead_;
  Range depth_{0, 1};  // The tiles of k that the task takes.
};

ProductKernel::ProductKernel(const ContractJob& job, Type output, const Routines& routines,
                             bool swapped, std::int64_t parts, Offset part_stride)
    : routines_(&routines),
      blocking_(job, output, routines),
      type_(job.type),
      output_(output),
      semiring_(job.semiring),
      conjugate_(job.conjugate),
      swapped_(swapped),
      part_depth_(ceil_div(blocking_.k.count(), parts)),
      parts_(ceil_div(blocking_.k.count(), part_depth_)),
      part_stride_(part_stride) {}

void ProductKernel::operator()(Call call) const {
  if (swapped_) std::swap(call.inputs[kA], call.inputs[kB]);
  const auto& [m, n] = blocking_.sides;
  const auto size = [](const Tiling& tiling) {
    return static_cast<double>(tiling.count() * tiling.tile_volume());
  };
  const double depth = size(blocking_.k);
  const double work =
      size(blocking_.batch) * ((size(m) + size(n)) * depth + size(m) * size(n) * (1 + depth / 16));
  const std::int64_t products = blocking_.batch.count() * parts_;
  const int workers = workers_for(call.execution, products * m.count() * n.count(), work);
  const auto tiles = blocking_.task_tiles(products, workers);
  const std::int64_t tasks =
      products * ceil_div(m.count(), tiles[kA]) * ceil_div(n.count(), tiles[kB]);
  share(call.execution, tasks, workers, [&](std::int64_t first, std::int64_t last, Pace pace) {
    Worker(*this, call, tiles).run(first, last, pace);
  });
}

}  // namespace qstride::kernels::tensor::cpu
