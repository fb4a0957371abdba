// Elementwise jobs. A tile of each input is brought into D's order, and the operators run on dense
// arrays.
#include <algorithm>
#include <optional>

#include "kernels/cpu/pages.h"
#include "kernels/tensor/cpu/cpu.h"
#include "kernels/tensor/cpu/stream.h"

namespace qstride::kernels::tensor::cpu {
namespace {

// Tiles that are read in one run stay in the first-level cache. Others need long runs more.
constexpr std::int64_t kStraightTileBytes = 8 << 10;
constexpr std::int64_t kTurnedTileBytes = 64 << 10;
constexpr std::int64_t kFewestTilesToLookAhead = 32;

// An allocator takes an output of this size fresh from the system.
constexpr std::int64_t kFreshOutputBytes = 32 << 20;

class MapKernel {
 public:
  MapKernel(const MapJob& job, const Routines& routines)
      : routines_(&routines), input_count_(static_cast<int>(job.inputs.size())), joins_(job.joins) {
    std::ranges::copy(job.inputs, inputs_.begin());
    Axes axes = job.axes;
    sort_axes(axes, kD);
    Type widest = types_[kD] = job.output;
    bool straight = true;
    for (int i = 0; i < input_count_; ++i) {
      types_[i] = inputs_[i].type;
      widest = promote(widest, types_[i]);
      const auto operand = static_cast<Operand>(i);
      straight &= elements(axes, operand) < volume(axes) / 8 || first_run(axes, operand) >= 256;
    }
    if (first_run(axes, kD) == volume(axes)) {
      dense_bytes_ = volume(axes) * static_cast<std::int64_t>(element_bytes(job.output));
    }
    real_ = real_type(working_type(widest));
    widest_bytes_ = static_cast<std::int64_t>(element_bytes(working_type(widest)));

    std::vector<Cut> cuts;
    cuts.reserve(axes.size());
    for (const Axis& axis : axes) cuts.push_back({axis});
    grow_tiles(cuts, {{(straight ? kStraightTileBytes : kTurnedTileBytes) / widest_bytes_}});
    tiling_ = Tiling(cuts, 0);

    for (int number = 0; number < tiling_.shapes(); ++number) add_shape(tiling_.shape(number));
  }

  void operator()(const Call& call) const {
    // Threads that met in a fresh huge page would each have the system clear one.
    if (dense_bytes_ >= kFreshOutputBytes && std::ranges::count(call.inputs, call.output) == 0) {
      kernels::cpu::claim_pages(
          {static_cast<std::byte*>(call.output), static_cast<std::size_t>(dense_bytes_)},
          call.execution.threads);
    }
    const double work = static_cast<double>(tiling_.count()) * tiling_.tile_volume();
    share(call.execution, tiling_.count(), workers_for(call.execution, tiling_.count(), work),
          [&](std::int64_t first, std::int64_t last, Pace pace) { run(call, first, last, pace); });
  }

 private:
  struct Shape {
    std::int64_t count = 0;
    std::array<Copy, 4> copies;
    std::array<Footprint, 4> footprints;  // Empty for a small job.
    std::optional<Copy> shortcut;         // From A to D, for when nothing changes on the way.
  };

  bool only_moves() const {
    return input_count_ == 1 && inputs_[kA].type == types_[kD] &&
           inputs_[kA].op == Unary::kIdentity;
  }

  void add_shape(const Axes& tile) {
    Shape& shape = shapes_.emplace_back();
    shape.count = volume(tile);
    for (const Operand x : {kA, kB, kC, kD}) {
      if (x >= input_count_ && x != kD) continue;
      shape.copies[x] = x == kD ? Copy::scatter(tile, types_[x]) : Copy::gather(tile, x, types_[x]);
      if (tiling_.count() >= kFewestTilesToLookAhead)
        shape.footprints[x] = Footprint(tile, x, types_[x]);
    }
    if (only_moves() && shape.copies[kD].kind != Copy::Kind::kWhole) {
      Copy copy(tile, static_cast<int>(element_bytes(types_[kD])), kD);
      if (copy.kind != Copy::Kind::kTransposed) shape.shortcut = std::move(copy);
    }
  }

  // Each copy looks ahead to the memory of the next.
  void run(const Call& call, std::int64_t first, std::int64_t last, Pace pace) const {
    const std::int64_t bytes = tiling_.tile_volume() * widest_bytes_;
    Scratch scratch(3 * Stream::room(bytes));
    std::array<Stream, 3> streams{
        {{*routines_, scratch, bytes}, {*routines_, scratch, bytes}, {*routines_, scratch, bytes}}};
    const bool unchanged = only_moves() && call.scales[kA] == 1.0;
    const auto data = [&](const Tiling::Place& place, int x) {
      return element(x == kD ? call.output : call.inputs[x], place.start[x], types_[x]);
    };
    const auto ahead = [&](const Tiling::Place& place, int x) {
      return Lookahead(shapes_[place.shape].footprints[x], data(place, x));
    };
    Tiling::Place next = tiling_.place(first);
    for (std::int64_t tile = first; tile < last; ++tile) {
      pace.tick();
      const Tiling::Place place = next;
      if (tile + 1 < last) next = tiling_.place(tile + 1);
      const Shape& shape = shapes_[place.shape];
      std::byte* const d = element(call.output, place.start[kD], types_[kD]);
      Lookahead next_a = ahead(next, kA);
      if (unchanged && shape.shortcut) {
        routines_->copy(*shape.shortcut, data(place, kA), d, next_a);
        continue;
      }
      for (int i = 0; i < input_count_; ++i) {
        const int after = i + 1 < input_count_ ? i + 1 : kD;
        streams[i].load(
            shape.copies[i], data(place, i), types_[i], shape.count,
            shape.copies[after].kind == Copy::Kind::kWhole ? next_a : ahead(place, after));
        if (unchanged) break;
        streams[i].convert(real_);
        streams[i].apply(inputs_[i].op);
        streams[i].scale(Binary::kProduct, call.scales[i]);
        if (i != kA) streams[kA].join(joins_[i - 1], streams[i]);
      }
      streams[kA].convert(types_[kD]);
      streams[kA].store(shape.copies[kD], d, next_a);
    }
  }

  const Routines* routines_;
  std::array<Input, 3> inputs_;
  int input_count_;
  std::array<Binary, 2> joins_;
  std::array<Type, 4> types_{};  // By Operand.
  Type real_{};
  std::int64_t widest_bytes_ = 0;
  std::int64_t dense_bytes_ = 0;  // Of D, or zero if it has gaps or runs backwards.
  Tiling tiling_;
  std::vector<Shape> shapes_;
};

}  // namespace

Kernel prepare(const MapJob& job, const Routines& routines) { return MapKernel(job, routines); }

Kernel prepare(const MapJob& job) { return prepare(job, all_routines().front()); }

}  // namespace qstride::kernels::tensor::cpu
