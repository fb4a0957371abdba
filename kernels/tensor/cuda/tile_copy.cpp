#include "kernels/tensor/cuda/tile_copy.h"

#include <algorithm>
#include <optional>
#include <span>

namespace qstride::kernels::tensor::cuda::tiles {
namespace {

constexpr int kBankBytes = 4;
constexpr int kAllBankBytes = kWarp * kBankBytes;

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

  // Also returns the conflicts that remain.
  std::pair<Copy, int> lay_out(int width) const {
    Copy copy;
    copy.width = width;
    copy.bytes = bytes_;
    copy.strides.resize(nest_.axes.size());
    Addresses warp{};
    for (const int axis : shape_.order(input_)) {
      if (shape_.extent(axis) == 1) continue;
      const int pitch = reader_.coordinates.empty() ? copy.bytes : pad(copy, axis, warp);
      copy.strides[axis] = pitch;
      copy.bytes = pitch * shape_.extent(axis);
      add_line(axis, copy);
    }
    if (width > bytes_) {
      copy.lines[0].extent /= width / bytes_;
      copy.lines[0].last_extent /= width / bytes_;
      copy.units[0] = {.global = width, .shared = static_cast<std::uint32_t>(width)};
    }
    return {std::move(copy), reader_.coordinates.empty() ? 1 : conflicts(warp, bytes_)};
  }

 private:
  std::int64_t stride(int axis) const { return nest_.axes[axis].strides[input_] * bytes_; }

  // Chooses the next axis's stride, and adds the axis to the addresses that the warp reads.
  int pad(const Copy& copy, int axis, Addresses& warp) const {
    const auto with = [&](int pitch) {
      Addresses moved = warp;
      for (int i = 0; i < kWarp; ++i) moved[i] += reader_.coordinates[axis][i] * pitch;
      return moved;
    };
    int best = copy.bytes;
    if (copy.bytes % copy.width == 0) {
      const int least = conflicts(warp, bytes_);
      int fewest = conflicts(with(best), bytes_);
      const int longest = copy.bytes + std::min(copy.bytes / 4, kAllBankBytes - 1);
      for (int pitch = best + copy.width; pitch <= longest && fewest > least; pitch += copy.width) {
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

// Narrower pieces allow finer padding, but take more instructions to copy.
Copy lay_out_copy(const Nest& nest, const Shape& shape, int input, int alignment,
                  const Reader& reader) {
  const Copier copier(nest, shape, input, reader);
  const int bytes = nest.bytes[input];
  std::optional<std::pair<Copy, int>> best;
  for (int width = std::max(alignment, bytes); width >= bytes; width /= 2) {
    if (best && (best->second <= reader.slack || width < kBankBytes)) break;
    if (!copier.allows(width)) continue;
    auto candidate = copier.lay_out(width);
    if (!best || candidate.second < best->second) best = std::move(candidate);
  }
  return std::move(best->first);  // An element's own width is always allowed.
}

}  // namespace qstride::kernels::tensor::cuda::tiles
