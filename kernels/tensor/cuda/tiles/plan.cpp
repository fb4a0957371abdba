#include "kernels/tensor/cuda/tiles/plan.h"

#include <algorithm>
#include <cstdlib>

namespace qstride::kernels::tensor::cuda::tiles {
namespace {

// A few waves of blocks end more evenly than one.
constexpr std::int64_t kBlocksPerMultiprocessor = 16;
// A second launch takes as long as this many tiles one after the other.
constexpr std::int64_t kLongestUnsplit = 4;
// The rounding error of a sum grows with the tiles that one accumulator takes.
constexpr std::int64_t kLongestSum = 64;
constexpr std::int64_t kMaxWorkBytes = 64 << 20;
constexpr std::int64_t kMaxSplits = 65535;  // Of a grid's second dimension.

int size_of(Type type) { return static_cast<int>(element_bytes(type)); }

Nest join_axes(std::initializer_list<const Axes*> kept, const Axes& folded) {
  Nest nest;
  for (const Axes* axes : kept) nest.axes.insert(nest.axes.end(), axes->begin(), axes->end());
  nest.kept = static_cast<int>(nest.axes.size());
  for (Axis axis : folded) {
    axis.strides[kD] = 0;
    nest.axes.push_back(axis);
  }
  return nest;
}

std::int64_t count_splits(const TileCode& code, std::int64_t blocks, std::int64_t split_bytes) {
  if (code.folded_tiles <= kLongestUnsplit) return 1;
  const std::int64_t wanted =
      std::max(blocks / code.kept_tiles, ceil_div(code.folded_tiles, kLongestSum));
  const std::int64_t most = std::clamp<std::int64_t>(kMaxWorkBytes / split_bytes, 1, kMaxSplits);
  return ceil_div(code.folded_tiles, ceil_div(code.folded_tiles, std::min(wanted, most)));
}

// Makes the nest write dense partial results, and returns the nest that reads them.
Nest divert(Nest& nest, int partial_bytes) {
  Nest second{.axes = {},
              .kept = nest.kept,
              .bytes = {partial_bytes, 0, 0, nest.bytes[kD]},
              .cell_bytes = partial_bytes};
  const auto kept = std::span(nest.axes).first(nest.kept);
  std::ranges::sort(kept, {}, [](const Axis& axis) { return std::abs(axis.strides[kD]); });
  std::int64_t dense = 1;
  for (Axis& axis : kept) {
    second.axes.push_back({axis.extent, {dense, 0, 0, axis.strides[kD]}});
    axis.strides[kD] = dense;
    dense *= axis.extent;
  }
  nest.bytes[kD] = partial_bytes;
  return second;
}

}  // namespace

Nest nest_of(const MapJob& job) {
  Nest nest = join_axes({&job.axes}, {});
  for (std::size_t i = 0; i < job.inputs.size(); ++i) nest.bytes[i] = size_of(job.inputs[i].type);
  nest.bytes[kD] = size_of(job.output);
  return nest;
}

Nest nest_of(const ReduceJob& job) {
  Nest nest = join_axes({&job.kept}, job.folded);
  nest.bytes = {size_of(job.input.type), 0, 0, size_of(result_type(job.input.op, job.input.type))};
  nest.cell_bytes = size_of(working_type(job.input.type));
  return nest;
}

Nest nest_of(const ContractJob& job) {
  Nest nest = join_axes({&job.batch, &job.m, &job.n}, job.k);
  nest.bytes = {size_of(job.type), size_of(job.type), 0, size_of(job.type)};
  nest.cell_bytes = size_of(working_type(job.type));
  return nest;
}

std::vector<Launch> plan(Nest nest, int partial_bytes, Target target) {
  const std::int64_t enough = kBlocksPerMultiprocessor * target.multiprocessors;
  const std::int64_t outputs = volume(std::span(nest.axes).first(nest.kept));
  std::vector<Launch> launches;
  while (true) {
    Launch& launch = launches.emplace_back(Launch{lay_out(nest, target)});
    const TileCode& code = launch.layout.code;
    Nest second;
    if (const auto splits = count_splits(code, enough, outputs * partial_bytes); splits > 1) {
      second = divert(nest, partial_bytes);
      launch.layout = lay_out(nest, target);
      launch.splits = std::min<std::int64_t>(splits, code.folded_tiles);
      launch.split_bytes = outputs * partial_bytes;
      second.axes.push_back({launch.splits, {outputs, 0, 0, 0}});
    }
    if (launch.split_bytes == 0) return launches;
    nest = std::move(second);
    target.aligned = true;
  }
}

}  // namespace qstride::kernels::tensor::cuda::tiles
