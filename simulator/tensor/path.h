// The order in which to contract many tensors, two at a time.
#pragma once

#include <vector>

#include "simulator/tensor/equation.h"
#include "simulator/tensor/plan.h"

namespace qstride::tensor {

// Tensors are numbered as they arise: the inputs, then the product of each pairing.
struct Pairing {
  int left = 0;
  int right = 0;
  Modes kept{};  // The product's modes, sorted.
  double multiply_adds = 0;
};

using Tree = std::vector<Pairing>;

// The modes of each input are sorted, and each is also in another input or in the output.
struct Shapes {
  std::vector<Modes> inputs{};
  Modes output{};
  Extents extents{};  // By mode.
};

inline constexpr int kMostOptimalInputs = 10;

// Has the fewest multiply-adds for up to kMostOptimalInputs, and for more is the best of some
// greedy searches: the more, the costlier the contraction. It depends on the shapes alone.
Tree search_tree(const Shapes& shapes);

// Throws InputError if the path does not contract all the inputs.
Tree follow_path(const Shapes& shapes, const Path& path);

// As a Path, but a step of numpy.einsum_path may have one position, or more than two.
using Steps = std::vector<std::vector<int>>;

// Joins the tensors of each step in the order given. Throws as follow_path does.
Path in_pairs(const Steps& steps, std::size_t inputs);

Path path_of(const Tree& tree);

}  // namespace qstride::tensor
