#include "kernels/tensor/cuda/gett/plan.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "kernels/tensor/cuda/gett/encode.h"

namespace qstride::kernels::tensor::cuda::gett {

bool suits_tiles(const ContractJob& job, const Limits& limits) {
  if (!fits(job)) return false;
  const std::int64_t m = volume(job.m);
  const std::int64_t n = volume(job.n);
  const std::int64_t k = volume(job.k);
  if (n == 1 || k == 1 || (n <= 4 && k <= 4) || m * n <= 256) return false;
  // Without parts, a few tiles of great depth would leave most of the card idle.
  const std::int64_t least_tiles = volume(job.batch) * m * n / 1024;
  return may_split(job) || k < 4096 || 8 * least_tiles >= limits.multiprocessors;
}

Plan plan_tiles(const ContractJob& job, const Shape& shape, const Limits& limits, bool aligned) {
  if (shape.parts == 1) return {encode(job, shape, limits, aligned), std::nullopt};

  // A part is dense, and in the order of D.
  ContractJob part = job;
  std::vector<Axis*> kept;
  for (Axes* axes : {&part.batch, &part.m, &part.n}) {
    for (Axis& axis : *axes) kept.push_back(&axis);
  }
  std::ranges::sort(kept, {}, [](const Axis* axis) { return std::abs(axis->strides[kD]); });
  ReduceJob sum{.kept = {}, .folded = {}, .input = {job.type}};
  std::int64_t dense = 1;
  for (Axis* axis : kept) {
    const std::int64_t own = std::exchange(axis->strides[kD], dense);
    sum.kept.push_back({axis->extent, {dense, 0, own, own}});
    dense *= axis->extent;
  }
  const Code code = encode(part, shape, limits, aligned);
  sum.folded.push_back({code.parts.value(), {dense, 0, 0, 0}});
  return {code, std::move(sum)};
}

}  // namespace qstride::kernels::tensor::cuda::gett
