// Seeded random nests of loops, for the tests of the tiled kernels.
#pragma once

#include <array>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "kernels/tensor/jobs.h"

namespace qstride::test::tiles {

using namespace kernels::tensor;  // NOLINT(google-build-using-namespace)

using Random = std::mt19937_64;
using Offsets = std::array<std::int64_t, 4>;

inline int below(Random& random, int bound) { return static_cast<int>(random() % bound); }

// Axes without strides, with a volume of at most `most`: all of extent 2, or round, or odd.
Axes random_axes(Random& random, std::int64_t most);

// Lays the operand out over the axes in a random order. Some layouts have gaps, run backwards, or
// (those of inputs) repeat along an axis.
void random_strides(Random& random, int operand, const std::vector<Axes*>& lists);

MapJob random_map(Random& random, std::int64_t most);
ReduceJob random_reduction(Random& random, std::int64_t most);
ContractJob random_contraction(Random& random, std::int64_t most);

// A contraction with up to so many matrices, rows, columns and depths.
ContractJob random_product(Random& random, const std::array<std::int64_t, 4>& most);
// A sum of three complex128 tensors of odd extents, each with another fastest axis.
MapJob three_layouts();

Axes kept_axes(const ContractJob& job);
std::string describe(const Axes& kept, const Axes& folded);

// The lowest and the highest offset of the operand.
std::array<std::int64_t, 2> reach(const Axes& kept, const Axes& folded, int operand);

template <class Visit>
void for_each_point(std::span<const Axis> axes, Offsets at, const Visit& visit) {
  if (axes.empty()) return visit(at);
  for (std::int64_t i = 0; i < axes[0].extent; ++i) {
    for_each_point(axes.subspan(1), at, visit);
    for (int operand = kA; operand <= kD; ++operand) at[operand] += axes[0].strides[operand];
  }
}

}  // namespace qstride::test::tiles
