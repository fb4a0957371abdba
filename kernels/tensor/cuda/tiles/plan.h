// The launches that run a map, a reduction or a thin contraction.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernels/tensor/cuda/tiles/layout.h"
#include "kernels/tensor/jobs.h"

namespace qstride::kernels::tensor::cuda::tiles {

// Block (x, y) takes the kept tile x, and of that the folded tiles y, y + splits, ... in turn. With
// several splits it writes a partial result, y * split_bytes into work space. Blocks start in
// order, which keeps neighbouring tiles closer in time than a loop over kept tiles would.
struct Launch {
  Layout layout;
  std::uint32_t splits = 1;
  std::int64_t split_bytes = 0;
};

Nest nest_of(const MapJob& job);
Nest nest_of(const ReduceJob& job);
Nest nest_of(const ContractJob& job);

// A map takes one launch. A fold with too few outputs to fill the card, or with sums too long for
// one accumulator, takes more: each later one folds the partial results of the one before. Those
// have `partial_bytes` each.
std::vector<Launch> plan(Nest nest, int partial_bytes, Target target);

}  // namespace qstride::kernels::tensor::cuda::tiles
