// Each tile is folded to one value for each of its kept elements, and those of successive tiles go
// through a cascade. The order of all this follows from the job alone.
#include "kernels/tensor/cpu/fold.h"

#include <algorithm>
#include <cstdlib>

#include "kernels/cpu/buffer.h"
#include "kernels/tensor/cpu/cascade.h"
#include "kernels/tensor/cpu/cpu.h"
#include "kernels/tensor/cpu/stream.h"

namespace qstride::kernels::tensor::cpu {
namespace {

constexpr std::int64_t kFoldTileBytes = 16 << 10;
constexpr std::int64_t kShortestFoldedRow = 32;
constexpr std::int64_t kFoldTasks = 256;  // Wanted for the threads to share.
constexpr std::int64_t kFewestTilesInPart = 16;

class FoldKernel {
 public:
  FoldKernel(const FoldJob& job, const Routines& routines)
      : routines_(&routines),
        a_(job.a),
        b_(job.b),
        fold_(job.fold),
        semiring_(job.semiring),
        output_(job.output),
        type_(working_type(job.output)) {
    cut(job);
    for (int i = 0; i < kept_.shapes(); ++i) {
      const Axes kept = kept_.shape(i);
      outlets_.emplace_back(kept, output_, semiring_);
      for (int j = 0; j < folded_.shapes(); ++j) {
        Axes tile = folded_.shape(j);
        tile.insert(by_rows_ ? tile.end() : tile.begin(), kept.begin(), kept.end());
        shapes_.push_back({volume(kept), volume(tile), Copy::gather(tile, kA, a_.type),
                           b_ ? Copy::gather(tile, kB, b_->type) : Copy(),
                           kept_.count() * folded_.count() >= kFoldTasks
                               ? Footprint(tile, kA, a_.type)
                               : Footprint()});
      }
    }
    const std::int64_t parts =
        std::min(kFoldTasks / kept_.count(), folded_.count() / kFewestTilesInPart);
    part_tiles_ = ceil_div(folded_.count(), std::max<std::int64_t>(parts, 1));
    parts_ = ceil_div(folded_.count(), part_tiles_);
  }

  void operator()(const Call& call) const {
    const std::int64_t tasks = kept_.count() * parts_;
    const double work = static_cast<double>(kept_.count() * kept_.tile_volume()) *
                        static_cast<double>(folded_.count() * folded_.tile_volume());
    kernels::cpu::Buffer partial;
    if (parts_ > 1) partial = kernels::cpu::Buffer(tasks * kept_bytes());
    share(call.execution, tasks, workers_for(call.execution, tasks, work),
          [&](std::int64_t first, std::int64_t last, Pace pace) {
            Worker worker(*this, call, partial.as<std::byte>());
            for (std::int64_t task = first; task < last; ++task) worker.fold_part(task, pace);
          });
    if (parts_ == 1) return;
    Worker worker(*this, call, partial.as<std::byte>());
    for (std::int64_t tile = 0; tile < kept_.count(); ++tile) worker.fold_parts(tile);
  }

 private:
  struct Shape {
    std::int64_t kept;
    std::int64_t count;
    Copy a;
    Copy b;
    Footprint footprint;  // Of A, if the job is large.
  };

  // The results of the parts lie in `partial` in the order of the tasks.
  class Worker {
   public:
    Worker(const FoldKernel& kernel, const Call& call, std::byte* partial)
        : k_(kernel),
          call_(call),
          partial_(partial),
          scratch_(2 * Stream::room(k_.tile_bytes()) + Scratch::room(k_.cascade_bytes())),
          a_(*k_.routines_, scratch_, k_.tile_bytes()),
          b_(*k_.routines_, scratch_, k_.tile_bytes()),
          levels_(scratch_.take(k_.cascade_bytes())) {}

    void fold_part(std::int64_t task, Pace& pace) {
      const Tiling::Place kept = k_.kept_.place(task % k_.kept_.count());
      const std::int64_t first = task / k_.kept_.count() * k_.part_tiles_;
      const std::int64_t last = std::min(k_.folded_.count(), first + k_.part_tiles_);
      const Shape* const shapes = &k_.shapes_[kept.shape * k_.folded_.shapes()];
      Cascade cascade(*k_.routines_, k_.fold_, k_.type_, levels_, shapes->kept);
      Tiling::Place next = k_.folded_.place(first);
      for (std::int64_t tile = first; tile < last; ++tile) {
        pace.tick();
        const Tiling::Place folded = next;
        Lookahead ahead;
        if (tile + 1 < last) {
          next = k_.folded_.place(tile + 1);
          ahead = {shapes[next.shape].footprint,
                   element(call_.inputs[kA], kept.start[kA] + next.start[kA], k_.a_.type)};
        }
        fold_tile(shapes[folded.shape], kept.start + folded.start, ahead);
        if (last - first > 1) cascade.add(a_);
      }
      if (last - first > 1) a_.view(cascade.total(), k_.type_, shapes->kept);
      if (k_.parts_ == 1) return finish(kept);
      a_.write(partial_ + task * k_.kept_bytes());
    }

    void fold_parts(std::int64_t tile) {
      const Tiling::Place kept = k_.kept_.place(tile);
      const std::int64_t count = k_.shapes_[kept.shape * k_.folded_.shapes()].kept;
      Cascade cascade(*k_.routines_, k_.fold_, k_.type_, levels_, count);
      for (std::int64_t part = 0; part < k_.parts_; ++part) {
        a_.view(partial_ + (part * k_.kept_.count() + tile) * k_.kept_bytes(), k_.type_, count);
        cascade.add(a_);
      }
      a_.view(cascade.total(), k_.type_, count);
      finish(kept);
    }

   private:
    void read(Stream& stream, Input input, const Copy& gather, const std::byte* data,
              std::int64_t count, const Lookahead& ahead = {}) const {
      stream.load(gather, data, input.type, count, ahead);
      stream.convert(real_type(k_.type_));
      stream.apply(input.op);
    }

    void fold_tile(const Shape& shape, const Position& start, const Lookahead& ahead) {
      const Type type = k_.a_.type;
      read(a_, k_.a_, shape.a, element(call_.inputs[kA], start[kA], type), shape.count, ahead);
      if (k_.b_) {
        read(b_, *k_.b_, shape.b, element(call_.inputs[kB], start[kB], type), shape.count);
        a_.join(multiplication(k_.semiring_), b_);
      }
      if (k_.by_rows_) return a_.fold_rows(k_.fold_, shape.kept);
      a_.fold_columns(k_.fold_, shape.kept);
    }

    void finish(const Tiling::Place& kept) {
      const Offset at = kept.start[kD];
      const void* const c = call_.inputs[kC];
      a_.data();  // It may still refer to b_.
      k_.outlets_[kept.shape].finish(a_, b_, call_.scales[kA], call_.scales[kC],
                                     c ? element(c, at, k_.output_) : nullptr,
                                     element(call_.output, at, k_.output_));
    }

    const FoldKernel& k_;
    const Call& call_;
    std::byte* partial_;
    Scratch scratch_;
    Stream a_;
    Stream b_;
    std::byte* levels_;
  };

  // Tiles keep the order of the larger input, as far as their kept and folded axes can be parted.
  void cut(const FoldJob& job) {
    const auto size = [&](Operand x) { return elements(job.kept, x) * elements(job.folded, x); };
    const Operand lead = b_ && size(kB) > size(kA) ? kB : kA;
    std::vector<Cut> cuts;
    cuts.reserve(job.kept.size() + job.folded.size());
    for (Axes axes : {job.kept, job.folded}) {
      sort_axes(axes, lead);
      for (const Axis& axis : axes) cuts.push_back({axis});
    }
    const auto bytes = static_cast<std::int64_t>(element_bytes(working_type(a_.type)));
    grow_tiles(cuts, {{kFoldTileBytes / bytes}});
    for (Cut& folded : std::span(cuts).subspan(job.kept.size())) folded.group = 1;
    kept_ = Tiling(cuts, 0);
    folded_ = Tiling(cuts, 1);

    const auto step = [&](std::size_t i) { return std::abs(cuts[i].axis.strides[lead]); };
    by_rows_ = folded_.tile_volume() >= kShortestFoldedRow &&
               !(is_complex(type_) && fold_ == Binary::kProduct) &&
               (kept_.tile_volume() == 1 || step(job.kept.size()) < step(0));
  }

  std::int64_t kept_bytes() const {
    return kept_.tile_volume() * static_cast<std::int64_t>(element_bytes(type_));
  }
  std::int64_t tile_bytes() const {
    return kept_.tile_volume() * folded_.tile_volume() *
           static_cast<std::int64_t>(element_bytes(working_type(a_.type)));
  }
  std::int64_t cascade_bytes() const {
    return Cascade::levels(std::max(part_tiles_, parts_)) * kept_bytes();
  }

  const Routines* routines_;
  Input a_;
  std::optional<Input> b_;
  Binary fold_;
  Semiring semiring_;
  Type output_;
  Type type_;  // Of the sums.
  Tiling kept_;
  Tiling folded_;
  bool by_rows_ = false;  // Whether a tile's folded axes run fastest.
  std::int64_t part_tiles_ = 1;
  std::int64_t parts_ = 1;
  std::vector<Shape> shapes_;  // By kept shape, then by folded shape.
  std::vector<Outlet> outlets_;
};

}  // namespace

Kernel prepare(const FoldJob& job, const Routines& routines) { return FoldKernel(job, routines); }

Kernel prepare(const ReduceJob& job, const Routines& routines) {
  return prepare(FoldJob{job.kept, job.folded, job.input, std::nullopt, job.fold,
                         Semiring::kPlusTimes, result_type(job.input.op, job.input.type)},
                 routines);
}

Kernel prepare(const ReduceJob& job) { return prepare(job, all_routines().front()); }

}  // namespace qstride::kernels::tensor::cpu
