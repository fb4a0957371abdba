#include "kernels/tensor/cuda/tiles/copy.h"

#include <algorithm>

namespace qstride::kernels::tensor::cuda::tiles {
namespace {

constexpr int kBankBytes = 4;
constexpr int kAllBankBytes = kWarp * kBankBytes;

// Skewed pieces pay for narrow elements, in rows so long that the bytes beside them matter little.
constexpr int kWidestSkewed = 4;
constexpr int kShortestSkewedRow = 64;
// In an input with more gaps, much of a cache line may belong to no tile.
constexpr int kShortestPrefetchedRun = 1024;

using Addresses = std::array<int, kWarp>;

// The most words that one bank has to give, among threads that are served together.
int conflicts(const Addresses& addresses, int element_bytes) {
  const int word = std::max(element_bytes, kBankBytes);
  const int together = kAllBankBytes / word;
  std::array<int, kWarp> asked{};
  int most = 1;
  for (int thread = 0; thread < together; ++thread) {
    const auto same = [&](int other) { return (other ^ addresses[thread]) < word; };
    if (std::any_of(addresses.begin(), addresses.begin() + thread, same)) continue;
    most = std::max(most, ++asked[addresses[thread] % kAllBankBytes / word]);
  }
  return most;
}

class Copier {
 public:
  Copier(const Nest& nest, const Shape& shape, int input, const Reader& reader)
      : nest_(nest), shape_(shape), input_(input), bytes_(nest.bytes[input]), reader_(reader) {}

  // Whether every piece of that width is contiguous, aligned, and all inside or all outside.
  bool allows(int width) const {
    std::int64_t run = bytes_;
    for (const int axis : shape_.order(input_)) {
      if (run % width == 0) {
        if (stride(axis) % width != 0) return false;
        continue;
      }
      if (stride(axis) != run) return false;
      if (shape_.tiles(axis) > 1 && run * shape_.extent(axis) % width != 0) return false;
      run *= nest_.axes[axis].extent;
      if (shape_.tiles(axis) > 1 && run % width != 0) return false;
    }
    return run % width == 0;
  }

  bool allows_skew() const { return bytes_ <= kWidestSkewed && head().bytes >= kShortestSkewedRow; }

  Copy lay_out(int width, bool skewed) const {
    Copy copy;
    copy.width = width;
    copy.skewed = skewed;
    copy.bytes = bytes_;
    copy.strides.resize(nest_.axes.size());
    const auto pieces = [&](int elements) {
      return static_cast<int>(ceil_div(elements * bytes_ + (skewed ? width - bytes_ : 0), width));
    };
    const int row = skewed ? head().axes : 0;
    Addresses warp{};
    int placed = 0;
    for (const int axis : shape_.order(input_)) {
      if (shape_.extent(axis) == 1) continue;
      int pitch = copy.bytes;
      if (skewed && placed >= row) pitch += static_cast<int>((stride(axis) - pitch) & (width - 1));
      const bool may_pad = skewed ? placed >= row : pitch % width == 0;
      if (!reader_.empty()) pitch = pad(pitch, may_pad ? width : 0, axis, warp);
      copy.strides[axis] = pitch;
      copy.bytes = pitch * shape_.extent(axis);
      add_line(axis, copy);
      if (++placed == row) copy.bytes = pieces(copy.lines[0].extent) * width;
    }
    if (width > bytes_) {
      copy.lines[0].extent = pieces(copy.lines[0].extent);
      copy.lines[0].last_extent = pieces(copy.lines[0].last_extent);
      copy.units[0] = {.global = width, .shared = static_cast<std::uint32_t>(width)};
    }
    if (skewed) copy.bytes += width;
    copy.limit = limit();
    copy.prefetch = width == kWidestAccess && unbroken_bytes() >= kShortestPrefetchedRun;
    return copy;
  }

 private:
  std::int64_t stride(int axis) const { return nest_.axes[axis].strides[input_] * bytes_; }

  std::int64_t limit() const {
    std::int64_t end = bytes_;
    for (const int axis : shape_.order(input_)) {
      end += std::max<std::int64_t>(stride(axis) * (nest_.axes[axis].extent - 1), 0);
    }
    return end;
  }

  // How far the input runs without a gap.
  std::int64_t unbroken_bytes() const {
    std::int64_t run = bytes_;
    for (const int axis : shape_.order(input_)) {
      if (stride(axis) == run) run *= nest_.axes[axis].extent;
    }
    return run;
  }

  // The tile's first axes, as far as they are contiguous.
  struct Head {
    int axes = 0;
    int bytes = 0;
  };

  Head head() const {
    Head result{0, bytes_};
    for (const int axis : shape_.order(input_)) {
      if (shape_.extent(axis) == 1) continue;
      if (stride(axis) != result.bytes) break;
      ++result.axes;
      result.bytes *= shape_.extent(axis);
      if (shape_.last_extent(axis) != shape_.extent(axis)) break;
    }
    return result;
  }

  // Lengthens the axis's pitch by some grains, and adds the axis to the addresses of the warp.
  int pad(int shortest, int grain, int axis, Addresses& warp) const {
    const auto with = [&](int pitch) {
      Addresses moved = warp;
      for (int i = 0; i < kWarp; ++i) moved[i] += reader_[axis][i] * pitch;
      return moved;
    };
    int best = shortest;
    if (grain != 0) {
      const int least = conflicts(warp, bytes_);
      int fewest = conflicts(with(best), bytes_);
      const int longest = shortest + std::min(shortest / 4, kAllBankBytes - 1);
      for (int pitch = shortest + grain; pitch <= longest && fewest > least; pitch += grain) {
        if (const int count = conflicts(with(pitch), bytes_); count < fewest) {
          fewest = count;
          best = pitch;
        }
      }
    }
    warp = with(best);
    return best;
  }

  // Joins the axis to the last line if it continues that in both memories.
  void add_line(int axis, Copy& copy) const {
    Line line{axis, shape_.extent(axis), shape_.last_extent(axis)};
    const Place unit{.global = stride(axis), .shared = copy.strides[axis]};
    if (!copy.lines.empty()) {
      Line& inner = copy.lines.back();
      if (inner.last_extent == inner.extent &&
          copy.units.back().global * inner.extent == unit.global &&
          copy.units.back().shared * inner.extent == unit.shared) {
        inner = {axis, inner.extent * line.extent, inner.extent * line.last_extent};
        return;
      }
    }
    copy.lines.push_back(line);
    copy.units.push_back(unit);
  }

  const Nest& nest_;
  const Shape& shape_;
  int input_;
  int bytes_;
  const Reader& reader_;
};

}  // namespace

// Narrower pieces would allow finer padding, but conflicts cost less than their instructions.
Copy lay_out_copy(const Nest& nest, const Shape& shape, int input, int alignment,
                  const Reader& reader) {
  const Copier copier(nest, shape, input, reader);
  const int bytes = nest.bytes[input];
  int width = std::max(alignment, bytes);
  while (!copier.allows(width)) width /= 2;  // It allows that of an element.
  const bool skewed = width < kWidestAccess && copier.allows_skew();
  return copier.lay_out(skewed ? kWidestAccess : width, skewed);
}

}  // namespace qstride::kernels::tensor::cuda::tiles
