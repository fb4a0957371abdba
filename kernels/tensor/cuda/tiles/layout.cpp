#include "kernels/tensor/cuda/tiles/layout.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <stdexcept>

#include "kernels/tensor/cuda/tiles/copy.h"
#include "kernels/tensor/cuda/tiles/order.h"
#include "kernels/tensor/cuda/tiles/walk.h"

namespace qstride::kernels::tensor::cuda::tiles {
namespace {

// The bytes of a tile's inputs. Each figure leaves room for a small input beside a power of two,
// and for four blocks on a multiprocessor of an H100.
constexpr int kMapKiB = 36;
constexpr int kSplitMapKiB = 24;  // Short blocks keep the halves of a sector closer in time.
constexpr int kThreeInputKiB = 48;
constexpr int kFoldKiB = 54;
constexpr int kOutputKiB = 64;
constexpr int kFewestTilesPerMultiprocessor = 2;
constexpr int kCells = kThreads * kSlots;

int round_up(int value, int grain) { return static_cast<int>(ceil_div(value, grain)) * grain; }

// The axes of the tile as the arithmetic takes them: D's in its order, then the folded ones.
std::vector<Line> lines_of(const Nest& nest, const Shape& shape) {
  std::vector<int> axes = shape.order(kD);
  for (int axis = nest.kept; axis < static_cast<int>(nest.axes.size()); ++axis)
    axes.push_back(axis);
  std::sort(axes.begin() + nest.kept, axes.end(), [&, input = shape.largest_input()](int a, int b) {
    return std::abs(nest.axes[a].strides[input]) < std::abs(nest.axes[b].strides[input]);
  });
  std::vector<Line> lines;
  for (const int axis : axes) {
    if (shape.extent(axis) > 1)
      lines.push_back({axis, shape.extent(axis), shape.last_extent(axis)});
  }
  return lines;
}

// Each part returns false if the tile is too large for the code's tables or for shared memory.
class Encoder {
 public:
  Encoder(const Nest& nest, const Limits& limits, const Target& target, Layout& layout)
      : nest_(nest),
        target_(target),
        shape_(nest, limits),
        walk_(lines_of(nest, shape_)),
        layout_(layout),
        code_(layout.code) {}

  bool encode() {
    number_tiles();
    if (!deal()) return false;
    const Reader reader = describe_reader();
    for (int input = kA; input < kD; ++input) {
      if (nest_.bytes[input] != 0 && !encode_load(input, reader)) return false;
    }
    return encode_arithmetic();
  }

 private:
  int axis_of(const Digit& digit) const { return walk_.lines()[digit.line].axis; }
  bool is_lane(const Digit& digit) const { return axis_of(digit) >= nest_.kept; }

  void number_tiles() {
    sweeps_ = order_tiles(nest_, shape_);
    for (std::size_t i = 0; i < sweeps_.size(); ++i) {
      const auto [axis, count, weight, group] = sweeps_[i];
      if (axis < nest_.kept) ++code_.kept_digits;
      std::uint32_t& tiles = axis < nest_.kept ? code_.kept_tiles : code_.folded_tiles;
      if (i == code_.digits.size() || count > INT32_MAX / tiles) {
        throw std::invalid_argument(
            "the operation is too large for one call on the GPU, which takes 2^31 tiles of the "
            "result or of the summed modes, and 2^40 in all; split it along a mode");
      }
      tiles *= count;
      code_.digits[i].radix = Divisor(count);
      if (group >= 0) {
        code_.digits[i].group_mask = kGroupMask << kGroupBits * group;
        code_.digits[i].last_of_group = (shape_.tiles(axis) - 1) % weight << kGroupBits * group;
      }
      for (int operand = kA; operand <= kD; ++operand) {
        code_.digits[i].global[operand] = stride(operand, axis) * shape_.extent(axis) * weight;
      }
    }
  }

  std::int64_t stride(int operand, int axis) const {
    return nest_.axes[axis].strides[operand] * nest_.bytes[operand];
  }

  // Threads and slots that the outputs leave over become lanes of the folded axes.
  bool deal() {
    const auto kept_lines = static_cast<int>(std::ranges::count_if(
        walk_.lines(), [&](const Line& line) { return line.axis < nest_.kept; }));
    const bool folds = nest_.cell_bytes != 0;
    threads_ = walk_.deal(kThreads, walk_.left(kept_lines) > kThreads ? kept_lines : Walk::kAll);
    const int kept_steps = walk_.left(kept_lines);
    slots_ = walk_.deal(std::max(kept_steps, kSlots));
    folded_ = walk_.deal_rest();
    const bool lanes = std::ranges::any_of(threads_, [&](const Digit& d) { return is_lane(d); });
    if (lanes) {
      // With so few outputs, the order of reading matters more than that of writing.
      std::ranges::stable_sort(threads_, {}, [&, input = shape_.largest_input()](const Digit& d) {
        return std::abs(stride(input, axis_of(d))) * d.weight;
      });
    }
    code_.kept_steps = round_up(points(slots_), folds ? kSlots : kMapBatch);
    code_.folded_steps = folds ? points(folded_) : 0;
    return ((code_.folded_tiles == 1 && !lanes) || kept_steps <= kSlots) &&
           code_.kept_steps + code_.folded_steps <= static_cast<int>(code_.steps.size());
  }

  // Padding is worth its planning only with a tile for every multiprocessor.
  Reader describe_reader() const {
    if (std::int64_t{code_.kept_tiles} * code_.folded_tiles < target_.multiprocessors) return {};
    Reader reader(nest_.axes.size());
    for (int thread = 0; thread < kWarp; ++thread) {
      int rest = thread;
      for (const Digit& digit : threads_) {
        reader[axis_of(digit)][thread] += rest % digit.count * digit.weight;
        rest /= digit.count;
      }
    }
    return reader;
  }

  // Tells the operand's walk how much shorter the last tile of each axis is.
  void mark_last_tiles(int operand, const Walk& walk, const Walk::Fields& fields) {
    for (std::size_t i = 0; i < walk.lines().size(); ++i) {
      const Line& line = walk.lines()[i];
      if (line.last_extent == line.extent) continue;
      std::size_t digit = sweeps_.size() - 1;
      while (sweeps_[digit].axis != line.axis) --digit;
      code_.digits[digit].edge[operand] = (line.extent - line.last_extent) * fields.units[i];
    }
  }

  bool encode_load(int input, const Reader& reader) {
    Copy copy = lay_out_copy(nest_, shape_, input, target_.aligned ? kWidestAccess : 1, reader);
    Walk walk(std::move(copy.lines));
    const Digits threads = walk.deal(kThreads);
    const Digits steps = walk.deal_rest();
    const Walk::Fields fields = walk.fields();
    Load& load = code_.loads[input];
    ++code_.inputs;
    load.width = copy.width;
    load.alignment = copy.skewed ? 1 : copy.width;
    load.limit = copy.limit;
    load.prefetch = copy.prefetch;
    load.begin = input == kA ? 0 : code_.loads[input - 1].end;
    load.end = load.begin + round_up(points(steps), copy_batch(load.width));
    if (!fields.fit || load.end > static_cast<int>(code_.load_steps.size())) return false;

    const auto unit = [&](const Digit& digit) {
      Place line = copy.units[digit.line];
      line.edge = fields.units[digit.line];
      Place result;
      result.add(line, digit.weight);
      return result;
    };
    encode_threads(threads, fields, unit, load.threads);
    encode_steps(steps, unit,
                 std::span(code_.load_steps).subspan(load.begin, load.end - load.begin));
    mark_last_tiles(input, walk, fields);
    load.threads.first.shared = code_.threads.first.shared[input] = layout_.shared_bytes;
    layout_.shared_bytes += round_up(copy.bytes, kWidestAccess);
    strides_[input] = std::move(copy.strides);
    return true;
  }

  // By line, the cells from one point to the next. Outputs run faster than lanes.
  std::vector<std::uint32_t> number_cells() {
    std::vector<int> counts(walk_.lines().size(), 1);
    code_.outputs = 1;
    for (const Digits* digits : {&threads_, &slots_}) {
      for (const Digit& digit : *digits) {
        counts[digit.line] *= digit.count;
        (is_lane(digit) ? code_.lanes : code_.outputs) *= digit.count;
      }
    }
    std::vector<std::uint32_t> units(counts.size());
    std::exclusive_scan(counts.begin(), counts.end(), units.begin(), 1, std::multiplies());
    return units;
  }

  bool encode_arithmetic() {
    const Walk::Fields fields = walk_.fields();
    if (!fields.fit) return false;
    const std::vector<std::uint32_t> cells = number_cells();
    const auto unit = [&](const Digit& digit) {
      const int axis = axis_of(digit);
      Spot line{stride(kD, axis), fields.units[digit.line], cells[digit.line]};
      for (int input = kA; input < kD; ++input) {
        if (nest_.bytes[input] != 0) line.shared[input] = strides_[input][axis];
      }
      Spot result;
      result.add(line, digit.weight);
      return result;
    };
    encode_threads(threads_, fields, unit, code_.threads);
    encode_steps(slots_, unit, std::span(code_.steps).first(code_.kept_steps));
    if (code_.folded_steps != 0)
      encode_steps(folded_, unit,
                   std::span(code_.steps).subspan(code_.kept_steps, code_.folded_steps));
    mark_last_tiles(kD, walk_, fields);
    for (std::size_t i = 0; i < fields.units.size(); ++i) {
      code_.ragged |= fields.units[i] != 0 && walk_.lines()[i].axis >= nest_.kept;
    }

    // Positions that overshoot the tile are read too, and the cells take the place of the copies.
    Spot furthest = code_.threads.first;
    for (const Digits* digits : {&threads_, &slots_, &folded_}) {
      for (const Digit& digit : *digits) furthest.add(unit(digit), digit.count - 1);
    }
    for (int input = kA; input < kD; ++input) {
      const int end = static_cast<int>(furthest.shared[input]) + kWidestAccess;
      layout_.shared_bytes = std::max(layout_.shared_bytes, end);
    }
    if (code_.lanes > 1) {
      layout_.shared_bytes =
          std::max(layout_.shared_bytes, code_.lanes * code_.outputs * nest_.cell_bytes);
    }
    return layout_.shared_bytes <= kMaxSharedBytes;
  }

  const Nest& nest_;
  const Target& target_;
  Shape shape_;
  Walk walk_;
  Layout& layout_;
  TileCode& code_;
  std::vector<Sweep> sweeps_;
  Digits threads_;
  Digits slots_;
  Digits folded_;
  std::array<std::vector<std::uint32_t>, 3> strides_;  // In shared memory, by input and axis.
};

int input_kibibytes(const Nest& nest) {
  if (nest.cell_bytes != 0) return kFoldKiB;
  if (nest.bytes[kC] != 0) return kThreeInputKiB;
  return nest.bytes[kB] == 0 && writes_split_sectors(nest) ? kSplitMapKiB : kMapKiB;
}

Limits first_limits(const Nest& nest, const Target& target) {
  const std::int64_t outputs = volume(std::span(nest.axes).first(nest.kept));
  const int tiles = kFewestTilesPerMultiprocessor * target.multiprocessors;
  return {
      .input_bytes = input_kibibytes(nest) << 10,
      .volume = 64 * kCells,
      .outputs = std::clamp<std::int64_t>(outputs / tiles, kCells,
                                          (kOutputKiB << 10) / std::max(nest.bytes[kD], 4)),
      .outputs_of_long_fold = kCells,
  };
}

}  // namespace

Layout lay_out(const Nest& nest, const Target& target) {
  Limits limits = first_limits(nest, target);
  while (true) {
    Layout layout;
    if (Encoder(nest, limits, target, layout).encode()) return layout;
    for (std::int64_t* limit :
         {&limits.input_bytes, &limits.volume, &limits.outputs, &limits.outputs_of_long_fold}) {
      *limit -= *limit / 4;
    }
  }
}

}  // namespace qstride::kernels::tensor::cuda::tiles
