#include "kernels/tensor/cuda/tiles/order.h"

#include <algorithm>

#include "kernels/tensor/cuda/tiles/code.h"

namespace qstride::kernels::tensor::cuda::tiles {
namespace {

// Runs that neighbouring tiles make together gain nothing beyond this many bytes.
constexpr double kLongRun = 2048;
constexpr int kShortestGroupedAxis = 16;

class Sweeper {
 public:
  Sweeper(const Nest& nest, const Shape& shape)
      : nest_(nest), shape_(shape), covered_(nest.axes.size()), groups_(nest.axes.size(), -1) {
    for (std::size_t i = 0; i < covered_.size(); ++i)
      covered_[i] = shape.extent(static_cast<int>(i));
  }

  // Always lengthens the run of the operand that needs it most. Split sectors come first.
  void cover(int begin, int end) {
    const auto unfinished = [&](int axis) {
      return axis >= begin && axis < end && covered_[axis] < nest_.axes[axis].extent;
    };
    while (true) {
      double most = 0;
      int chosen = -1;
      bool in_part = false;
      for (int operand = kD; operand >= kA; --operand) {
        const auto next = std::ranges::find_if(shape_.order(operand), unfinished);
        if (next == shape_.order(operand).end()) continue;
        const double run = std::min(shape_.run_bytes(operand, covered_), kLongRun);
        const bool urgent = shape_.splits_sectors(operand) && (run < kLongRun || sweeps_.empty());
        if (const double need = shape_.bytes(operand) / run; need > most) {
          most = need;
          chosen = *next;
          in_part = run < kLongRun && !urgent;
        }
        if (urgent) break;
      }
      if (chosen < 0) break;
      sweep(chosen, in_part);
    }
    for (int axis = begin; axis < end; ++axis) {
      if (unfinished(axis)) sweep(axis, false);  // No operand moves along it.
    }
  }

  const std::vector<Sweep>& sweeps() const { return sweeps_; }

 private:
  void sweep(int axis, bool in_part) {
    const std::int64_t weight = covered_[axis] / shape_.extent(axis);
    Sweep next{axis, ceil_div(shape_.tiles(axis), weight), weight, groups_[axis]};
    if (in_part && next.group < 0) shorten(next);
    covered_[axis] *= next.count;
    if (sweeps_.empty() || sweeps_.back().axis != axis) return sweeps_.push_back(next);
    Sweep& last = sweeps_.back();
    last.count = std::min(last.count * next.count, ceil_div(shape_.tiles(axis), last.weight));
  }

  // To a factor of an axis whose tiles are all alike, or else to a group.
  void shorten(Sweep& next) {
    if (shape_.last_extent(next.axis) == shape_.extent(next.axis)) {
      for (const int factor : {2, 3, 5, 7}) {
        if (next.count % factor != 0) continue;
        next.count = factor;
        return;
      }
    }
    if (next.weight == 1 && next.axis < nest_.kept && next.count >= kShortestGroupedAxis &&
        sweeps_.size() < kGroupDigits) {
      groups_[next.axis] = static_cast<int>(sweeps_.size());
      const auto filled = [&](int size) { return ceil_div(next.count, size) * size; };
      next.count = std::min({6, 5, 4}, [&](int a, int b) { return filled(a) < filled(b); });
    }
  }

  const Nest& nest_;
  const Shape& shape_;
  std::vector<std::int64_t> covered_;  // By axis, in elements.
  std::vector<int> groups_;
  std::vector<Sweep> sweeps_;
};

}  // namespace

std::vector<Sweep> order_tiles(const Nest& nest, const Shape& shape) {
  Sweeper sweeper(nest, shape);
  sweeper.cover(0, nest.kept);
  sweeper.cover(nest.kept, static_cast<int>(nest.axes.size()));
  return sweeper.sweeps();
}

}  // namespace qstride::kernels::tensor::cuda::tiles
