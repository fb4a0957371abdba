#include "kernels/tensor/cuda/tile_shape.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace qstride::kernels::tensor::cuda::tiles {
namespace {

// To start a contiguous run costs as much as to move this many bytes.
constexpr double kRunCost = 256;
// Runs that neighbouring tiles make together gain nothing beyond this.
constexpr double kLongRun = 1024;
// A partial result may be written, and read again by a launch of its own.
constexpr double kPartialResultCost = 3;
constexpr std::int64_t kLineBytes = 128;

}  // namespace

Shape::Shape(const Nest& nest, const Limits& limits)
    : nest_(nest), extents_(nest.axes.size()), tiles_(nest.axes.size()) {
  const int rank = static_cast<int>(nest.axes.size());
  for (int operand = kA; operand <= kD; ++operand) {
    if (nest.bytes[operand] == 0) continue;
    sizes_[operand] = nest.bytes[operand];
    for (int axis = 0; axis < rank; ++axis) {
      (has(operand, axis) ? orders_ : lacked_)[operand].push_back(axis);
      if (has(operand, axis)) sizes_[operand] *= static_cast<double>(nest.axes[axis].extent);
    }
    std::ranges::sort(orders_[operand], {},
                      [&](int axis) { return std::abs(nest.axes[axis].strides[operand]); });
  }
  for (int axis = 0; axis < rank; ++axis) resize(axis, nest.axes[axis].extent);
  if (within(limits)) return;
  for (int axis = 0; axis < rank; ++axis) resize(axis, 1);
  while (grow(limits)) continue;
  for (int axis = 0; axis < rank; ++axis) even_out(axis);
}

int Shape::largest_input() const {
  return static_cast<int>(std::max_element(sizes_.begin(), sizes_.begin() + kD) - sizes_.begin());
}

void Shape::resize(int axis, std::int64_t extent) {
  extents_[axis] = extent;
  tiles_[axis] = ceil_div(nest_.axes[axis].extent, extent);
}

bool Shape::has(int operand, int axis) const {
  return operand == kD ? axis < nest_.kept : nest_.axes[axis].strides[operand] != 0;
}

// The bytes of a box that follow each other in the operand.
double Shape::run_bytes(int operand, const std::vector<std::int64_t>& extents) const {
  double run = nest_.bytes[operand];
  for (const int axis : orders_[operand]) {
    run *= static_cast<double>(extents[axis]);
    if (extents[axis] < nest_.axes[axis].extent) break;
  }
  return run;
}

// An operand is moved again for every tile along the axes that it lacks.
double Shape::cost() const {
  double sum = 0;
  for (int operand = kA; operand <= kD; ++operand) {
    if (nest_.bytes[operand] == 0) continue;
    double moves = 1;
    for (const int axis : lacked_[operand]) moves *= static_cast<double>(tiles_[axis]);
    if (operand == kD) moves += (moves - 1) * kPartialResultCost;
    sum += moves * sizes_[operand] * (1 + kRunCost / run_bytes(operand, extents_));
  }
  return sum;
}

bool Shape::within(const Limits& limits) const {
  const auto product = [&](const std::vector<int>& axes) {
    double result = 1;
    for (const int axis : axes) result *= static_cast<double>(extents_[axis]);
    return result;
  };
  double bytes = 0;
  for (int input = kA; input < kD; ++input) bytes += nest_.bytes[input] * product(orders_[input]);
  const double outputs = product(orders_[kD]);
  const bool long_fold = std::ranges::any_of(lacked_[kD], [&](int i) { return tiles_[i] > 1; });
  return bytes <= static_cast<double>(limits.input_bytes) &&
         outputs * product(lacked_[kD]) <= static_cast<double>(limits.volume) &&
         outputs <= static_cast<double>(long_fold ? limits.outputs_of_long_fold : limits.outputs);
}

// Doubles the extent that saves the most, or takes its whole axis if that is little more. The
// candidates lengthen an operand's run, or let the tile use an operand again.
bool Shape::grow(const Limits& limits) {
  std::vector<int> candidates;
  for (const auto* lists : {&orders_, &lacked_}) {
    for (int operand = kD; operand >= kA; --operand) {
      const std::vector<int>& axes = (*lists)[operand];
      const auto next = std::ranges::find_if(axes, [&](int axis) { return tiles_[axis] > 1; });
      if (next != axes.end() && std::ranges::count(candidates, *next) == 0) {
        candidates.push_back(*next);
      }
    }
  }
  const double before = cost();
  double best_gain = -1;
  int best_axis = -1;
  std::int64_t best_extent = 0;
  for (const int axis : candidates) {
    const std::int64_t extent = extents_[axis];
    const std::int64_t whole = nest_.axes[axis].extent;
    resize(axis, whole <= 3 * extent ? whole : 2 * extent);
    if (extents_[axis] > 2 * extent && !within(limits)) resize(axis, 2 * extent);
    const double gain =
        (before - cost()) / (1 - static_cast<double>(extent) / static_cast<double>(extents_[axis]));
    if (gain > best_gain && within(limits)) {
      best_gain = gain;
      best_axis = axis;
      best_extent = extents_[axis];
    }
    resize(axis, extent);
  }
  if (best_axis >= 0) resize(best_axis, best_extent);
  return best_axis >= 0;
}

// Makes the axis's tiles as equal as they can be and still start at cache lines where they did.
void Shape::even_out(int axis) {
  if (tiles_[axis] == 1) return;
  std::int64_t grain = 1;
  for (int operand = kA; operand <= kD; ++operand) {
    const std::int64_t stride = nest_.axes[axis].strides[operand] * nest_.bytes[operand];
    grain = std::max(grain, kLineBytes / std::gcd(stride, kLineBytes));
  }
  const std::int64_t even =
      ceil_div(ceil_div(nest_.axes[axis].extent, tiles_[axis]), grain) * grain;
  resize(axis, std::min(extents_[axis], even));
}

std::vector<Sweep> Shape::sweeps(int begin, int end) const {
  std::vector<Sweep> result;
  std::vector<std::int64_t> covered = extents_;
  const auto unfinished = [&](int axis) {
    return axis >= begin && axis < end && covered[axis] < nest_.axes[axis].extent;
  };
  const auto sweep = [&](int axis, bool in_part) {
    const std::int64_t weight = covered[axis] / extents_[axis];
    std::int64_t count = tiles_[axis] / weight;
    // A short last tile is told by one digit, so its axis stays in one piece.
    if (in_part && last_extent(axis) == extent(axis)) {
      for (const int factor : {2, 3, 5, 7}) count = count % factor == 0 ? factor : count;
    }
    covered[axis] *= count;
    if (!result.empty() && result.back().axis == axis) {
      result.back().count *= count;
    } else {
      result.push_back({axis, count, weight});
    }
  };
  while (true) {
    double most = 0;
    int chosen = -1;
    bool in_part = false;
    for (int operand = kD; operand >= kA; --operand) {
      const auto next = std::ranges::find_if(orders_[operand], unfinished);
      if (next == orders_[operand].end()) continue;
      const double run = run_bytes(operand, covered);
      if (const double need = sizes_[operand] / std::min(run, kLongRun); need > most) {
        most = need;
        chosen = *next;
        in_part = run < kLongRun;
      }
    }
    if (chosen < 0) break;
    sweep(chosen, in_part);
  }
  for (int axis = begin; axis < end; ++axis) {
    if (unfinished(axis)) sweep(axis, false);  // No operand moves along it.
  }
  return result;
}

}  // namespace qstride::kernels::tensor::cuda::tiles
