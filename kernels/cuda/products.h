// Takes the widest steps out of a pass. A tile holds only a few of their columns and would read the
// whole matrix for those few, so such a step runs as a matrix product over the state instead.
#pragma once

#include <cstddef>
#include <variant>
#include <vector>

#include "kernels/backend.h"
#include "kernels/pass.h"

namespace qstride::kernels::cuda {

// A thread block makes so many places of so many columns. A smaller step stays in its pass.
inline constexpr int kProductPlaceBits = 7;
inline constexpr int kProductColumnBits = 6;

// Place p of column c has the address origin ^ combine(places, p) ^ combine(columns, c).
struct Product {
  Index origin = 0;
  Vectors places;
  Vectors columns;  // Ascending. They leave out what the step's guards switch off.
  Choice matrix;
};

// The parts do in turn what the pass does on this rank. Empty if no step is worth a product.
std::vector<std::variant<Pass, Product>> cut_at_products(const Pass& pass, const Shape& shape);

}  // namespace qstride::kernels::cuda
