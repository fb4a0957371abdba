// Seeded random passes that use all that kernels/pass.h allows.
#pragma once

#include <cstddef>
#include <random>

#include "kernels/pass.h"

namespace qstride::test {

struct PassRecipe {
  int address_bits = 0;
  int live_bits = 0;
  int steps = 12;
  int min_width = 0;  // Both widths are cut to the tile's.
  int max_width = kernels::kMaxFusedWidth;
  int most_tables = 3;
  int least_guards = 0;  // So many of each step are sure to pass somewhere, on rank 0.
  bool guards = true;
  bool crowded = false;  // Selectors and tables up to the format's limits, not the back end's.
  // Half of the steps of width 2 are a lone matrix that takes one place to two, or very nearly so.
  bool schmidt_forms = false;
  bool rearranges = false;
  bool unitary = true;
  std::size_t coefficient_rows = 1;  // With one, the row stride is zero.
  bool patches = false;              // Whether the rows differ by patches of some matrices instead.
};

struct RandomPass {
  kernels::Pass pass;
  kernels::Coefficients coefficients;
};

// Its masks are single bits, a few bits or any, and its parities also reach three bits of the rank.
RandomPass random_pass(const kernels::PassLimits& limits, const PassRecipe& recipe,
                       std::mt19937_64& random);

// `count` independent directions below 2^bits, in no order.
kernels::Vectors random_basis(int count, int bits, std::mt19937_64& random);

}  // namespace qstride::test
