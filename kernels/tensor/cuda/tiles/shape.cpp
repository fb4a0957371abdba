#include "kernels/tensor/cuda/tiles/shape.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace qstride::kernels::tensor::cuda::tiles {
namespace {

// To start a contiguous run costs as much as to move this many bytes.
constexpr double kRunCost = 256;
// A partial result may be written, and read again by a launch of its own.
constexpr double kPartialResultCost = 6;
constexpr std::int64_t kLineBytes = 128;
constexpr std::int64_t kSectorBytes = 32;
// Where two tiles each write a part of a sector, the memory may have to read it in between, unless
// they run at nearly the same time.
constexpr double kSplitRunCost = 4;
constexpr int kWidestSplit = 8;

}  // namespace

bool writes_split_sectors(const Nest& nest) {
  std::int64_t slowest = 0;
  for (const Axis& axis : nest.axes) slowest = std::max(slowest, std::abs(axis.strides[kD]));
  return nest.cell_bytes == 0 && nest.bytes[kD] <= kWidestSplit &&
         slowest * nest.bytes[kD] % kSectorBytes != 0;
}

Shape::Shape(const Nest& nest, const Limits& limits)
    : nest_(nest),
      splits_sectors_(writes_split_sectors(nest)),
      extents_(nest.axes.size()),
      tiles_(nest.axes.size()) {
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
    // Several inputs need the tile for runs of their own.
    const bool split = splits_sectors(operand) && nest_.bytes[kB] == 0;
    const double once = 1 + (split ? kSplitRunCost : 1) * kRunCost / run_bytes(operand, extents_);
    sum += sizes_[operand] * (once + (moves - 1) * (operand == kD ? kPartialResultCost : once));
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
    // Half as much again, where rows are far from aligned in any case.
    if (extent > 1 && grain(axis) > 4 * extent && !within(limits)) {
      resize(axis, std::min(whole, extent + extent / 2));
    }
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

// Tiles of a multiple of this extent are alike in where they start within cache lines.
std::int64_t Shape::grain(int axis) const {
  std::int64_t result = 1;
  for (int operand = kA; operand <= kD; ++operand) {
    const std::int64_t stride = nest_.axes[axis].strides[operand] * nest_.bytes[operand];
    result = std::max(result, kLineBytes / std::gcd(stride, kLineBytes));
  }
  return result;
}

// Makes the axis's tiles as equal as its grain allows.
void Shape::even_out(int axis) {
  if (tiles_[axis] == 1) return;
  const std::int64_t step = grain(axis);
  const std::int64_t even = ceil_div(ceil_div(nest_.axes[axis].extent, tiles_[axis]), step) * step;
  resize(axis, std::min(extents_[axis], even));
}

}  // namespace qstride::kernels::tensor::cuda::tiles
