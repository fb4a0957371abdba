// Orders a group of axes as the digits of one flat index, so that a few hundred consecutive indices
// make long runs of memory in both of the tensors that have those axes.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "kernels/tensor/jobs.h"

namespace qstride::kernels::tensor::cuda::gett {

// An axis or a digit of one.
struct Piece : Axis {
  std::array<std::uint32_t, 2> weights{};  // As those of a Digit.
};

struct Numbering {
  std::vector<Piece> pieces;  // Lowest first.
  std::array<std::uint32_t, 2> limits{1, 1};

  std::int64_t count() const;
};

// The rows (side kA) or the columns (kB), for a tile of 2^line_bits of them.
Numbering number_lines(const ContractJob& job, Operand side, int line_bits);

// Is padded only in the plus-times semiring, where the zeros that fill the gaps add nothing.
Numbering number_depth(const ContractJob& job);

Numbering number_batch(const ContractJob& job);

}  // namespace qstride::kernels::tensor::cuda::gett
