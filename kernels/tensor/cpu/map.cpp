// Elementwise jobs. A tile of each input is brought into D's order, and the operators run on dense
// arrays.
#include <algorithm>

#include "kernels/tensor/cpu/cpu.h"
#include "kernels/tensor/cpu/stream.h"

namespace qstride::kernels::tensor::cpu {
namespace {

// Tiles that are read in one run stay in the first-level cache. Others need long runs more.
constexpr std::int64_t kStraightTileBytes = 8 << 10;
constexpr std::int64_t kTurnedTileBytes = 64 << 10;

class MapKernel {
 public:
  MapKernel(const MapJob& job, const Routines& routines)
      : routines_(&routines),
        input_count_(static_cast<int>(job.inputs.size())),
        joins_(job.joins),
        output_(job.output) {
    std::ranges::copy(job.inputs, inputs_.begin());
    Axes axes = job.axes;
    sort_axes(axes, kD);
    Type widest = output_;
    bool straight = true;
    for (int i = 0; i < input_count_; ++i) {
      widest = promote(widest, inputs_[i].type);
      const auto operand = static_cast<Operand>(i);
      straight &= elements(axes, operand) < volume(axes) / 8 || first_run(axes, operand) >= 256;
    }
    real_ = real_type(working_type(widest));
    widest_bytes_ = static_cast<std::int64_t>(element_bytes(working_type(widest)));

    std::vector<Cut> cuts;
    cuts.reserve(axes.size());
    for (const Axis& axis : axes) cuts.push_back({axis});
    grow_tiles(cuts, {{(straight ? kStraightTileBytes : kTurnedTileBytes) / widest_bytes_}});
    tiling_ = Tiling(cuts, 0);

    shapes_.resize(tiling_.shapes());
    for (int number = 0; number < tiling_.shapes(); ++number) {
      const Axes tile = tiling_.shape(number);
      Shape& shape = shapes_[number];
      shape.count = volume(tile);
      for (int i = 0; i < input_count_; ++i) {
        shape.copies[i] = Copy::gather(tile, static_cast<Operand>(i), inputs_[i].type);
      }
      shape.copies[kD] = Copy::scatter(tile, output_);
    }
  }

  void operator()(const Call& call) const {
    const double work = static_cast<double>(tiling_.count()) * tiling_.tile_volume();
    share(workers_for(call.execution, tiling_.count(), work), tiling_.count(),
          [&](std::int64_t first, std::int64_t last) { run(call, first, last); });
  }

 private:
  struct Shape {
    std::int64_t count = 0;
    std::array<Copy, 4> copies;
  };

  void run(const Call& call, std::int64_t first, std::int64_t last) const {
    const std::int64_t bytes = tiling_.tile_volume() * widest_bytes_;
    Scratch scratch(3 * Stream::room(bytes));
    std::array<Stream, 3> streams{
        {{*routines_, scratch, bytes}, {*routines_, scratch, bytes}, {*routines_, scratch, bytes}}};
    const bool only_moves = input_count_ == 1 && inputs_[kA].type == output_ &&
                            inputs_[kA].op == Unary::kIdentity && call.scales[kA] == 1.0;
    for (std::int64_t tile = first; tile < last; ++tile) {
      const auto [start, number] = tiling_.place(tile);
      const Shape& shape = shapes_[number];
      for (int i = 0; i < input_count_; ++i) {
        const auto [type, op] = inputs_[i];
        streams[i].load(shape.copies[i], element(call.inputs[i], start[i], type), type,
                        shape.count);
        if (only_moves) break;
        streams[i].convert(real_);
        streams[i].apply(op);
        streams[i].scale(Binary::kProduct, call.scales[i]);
        if (i != kA) streams[kA].join(joins_[i - 1], streams[i]);
      }
      streams[kA].convert(output_);
      streams[kA].store(shape.copies[kD], element(call.output, start[kD], output_));
    }
  }

  const Routines* routines_;
  std::array<Input, 3> inputs_;
  int input_count_;
  std::array<Binary, 2> joins_;
  Type output_;
  Type real_{};
  std::int64_t widest_bytes_ = 0;
  Tiling tiling_;
  std::vector<Shape> shapes_;
};

}  // namespace

Kernel prepare(const MapJob& job, const Routines& routines) { return MapKernel(job, routines); }

Kernel prepare(const MapJob& job) { return prepare(job, all_routines().front()); }

}  // namespace qstride::kernels::tensor::cpu
