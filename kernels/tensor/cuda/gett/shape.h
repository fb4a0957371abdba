// Chooses the tile of a contraction, and into how many parts its depth is cut.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernels/tensor/jobs.h"

namespace qstride::kernels::tensor::cuda::gett {

struct Limits {
  int multiprocessors = 0;
  std::size_t stage_bytes = 0;  // Of all stages together.
  bool warp_groups = false;
};

struct Shape {
  std::array<int, 2> line_bits{};  // The rows and the real columns of a tile.
  int row_warp_bits = 0;
  bool warp_groups = false;  // Hopper's, on a float tile of 128 by 128. A warp has all columns.
  // Where there are too few tiles to fill the card, each of these makes its own D, to be summed.
  std::int64_t parts = 1;
};

std::int64_t count_steps(std::int64_t depth, Type type);

// Parts are summed by a reduction of the job's own type, which would round halves twice.
inline bool may_split(const ContractJob& job) {
  return job.semiring == Semiring::kPlusTimes && real_type(job.type) != Type::kFloat16;
}

// Those of one part that the kernel can run, and of which three stages fit.
std::vector<Shape> possible_shapes(const ContractJob& job, const Limits& limits);

// The shape with the least estimated time.
Shape choose_shape(const ContractJob& job, const Limits& limits);

}  // namespace qstride::kernels::tensor::cuda::gett
