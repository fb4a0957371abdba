#include "kernels/tensor/cpu/copy.h"

#include <algorithm>
#include <bit>

namespace qstride::kernels::tensor::cpu {
namespace {

constexpr int kLargestCellBytes = 16;
constexpr std::int64_t kShortestLoop = 16;

// Joins the axes that continue each other on both sides. They are in the order of one side.
void merge_axes(Axes& axes) {
  std::size_t kept = 0;
  for (const Axis& axis : axes) {
    Axis& last = axes[kept == 0 ? 0 : kept - 1];
    if (kept != 0 && axis.strides[kA] == last.strides[kA] * last.extent &&
        axis.strides[kD] == last.strides[kD] * last.extent) {
      last.extent *= axis.extent;
    } else {
      axes[kept++] = axis;
    }
  }
  axes.resize(kept);
}

// Moves to `chain` the axis that continues it in the operand's memory, if there is one.
bool extend_chain(Axes& chain, Axes& rest, Operand operand, Offset unit) {
  const Offset wanted = unit * volume(chain);
  const auto next =
      std::ranges::find_if(rest, [=](const Axis& axis) { return axis.strides[operand] == wanted; });
  if (next == rest.end()) return false;
  chain.push_back(*next);
  rest.erase(next);
  return true;
}

// Returns whether both sides have runs that are long enough for transposing in registers.
bool plan_transposition(Copy& copy, Axes rest, int element_bytes) {
  const Offset unit = copy.cell_bytes / element_bytes;
  Axes inner;
  Axes across;
  for (bool grew = true; grew;) {
    grew = volume(across) <= volume(inner)
               ? extend_chain(across, rest, kD, unit) || extend_chain(inner, rest, kA, unit)
               : extend_chain(inner, rest, kA, unit) || extend_chain(across, rest, kD, unit);
  }
  if (volume(inner) * copy.cell_bytes < 16 || volume(across) * copy.cell_bytes < 32 ||
      volume(inner) == 1) {
    return false;
  }
  copy.kind = Copy::Kind::kTransposed;
  copy.outer = offsets(rest, kA, kD, element_bytes);
  copy.inner = offsets(inner, kA, kD, element_bytes);
  copy.across = offsets(across, kA, kD, element_bytes);
  return true;
}

Copy whole_copy(std::int64_t bytes) {
  Copy copy;
  copy.length = bytes;
  return copy;
}

}  // namespace

Copy::Copy(Axes axes, int element_bytes, Operand slow) : cell_bytes(element_bytes) {
  sort_axes(axes, kD);
  merge_axes(axes);
  const bool has_run = !axes.empty() && axes[0].strides[kA] == 1 && axes[0].strides[kD] == 1;
  length = (has_run ? axes[0].extent : 1) * element_bytes;
  if (axes.size() == (has_run ? 1 : 0)) return;

  if (has_run && length > kLargestCellBytes) {
    kind = Kind::kRuns;
    axes.erase(axes.begin());
  } else {
    if (has_run && std::has_single_bit<std::uint64_t>(length)) {
      cell_bytes = static_cast<int>(length);
      axes.erase(axes.begin());
    }
    if (plan_transposition(*this, axes, element_bytes)) return;
    kind = Kind::kCells;
    const auto line = std::ranges::find_if(axes, [&](const Axis& axis) {
      return axis.extent >= (&axis == axes.data() ? kShortestLoop / 2 : kShortestLoop);
    });
    if (line != axes.end()) {
      kind = Kind::kStrides;
      length = line->extent;
      step = {line->strides[kA] * element_bytes, line->strides[kD] * element_bytes};
      axes.erase(line);
    }
  }

  sort_axes(axes, slow);
  std::size_t low = 0;
  for (std::int64_t count = 1; low < axes.size() && count < 4 * kShortestLoop; ++low) {
    count *= axes[low].extent;
  }
  inner = offsets(std::span(axes).first(low), kA, kD, element_bytes);
  outer = offsets(std::span(axes).subspan(low), kA, kD, element_bytes);
}

Copy Copy::gather(std::span<const Axis> tile, Operand operand, Type type) {
  const auto bytes = static_cast<int>(element_bytes(type));
  if (first_run(tile, operand) == volume(tile)) return whole_copy(volume(tile) * bytes);
  Axes axes(tile.begin(), tile.end());
  for (Axis& axis : axes) axis.strides[kA] = axis.strides[operand];
  make_dense(axes, kD);
  return {std::move(axes), bytes, kA};
}

Copy Copy::scatter(std::span<const Axis> tile, Type type) {
  const auto bytes = static_cast<int>(element_bytes(type));
  if (first_run(tile, kD) == volume(tile)) return whole_copy(volume(tile) * bytes);
  Axes axes(tile.begin(), tile.end());
  make_dense(axes, kA);
  return {std::move(axes), bytes, kD};
}

}  // namespace qstride::kernels::tensor::cpu
