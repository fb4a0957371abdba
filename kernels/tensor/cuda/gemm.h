// Recognises a contraction that is a large matrix product as BLAS has it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "kernels/tensor/jobs.h"

namespace qstride::kernels::tensor::cuda {

// D = op(left) op(right), where every matrix is stored column by column.
struct Gemm {
  struct Factor {
    Operand operand = kA;
    bool transposed = false;
    bool conjugated = false;  // Only if transposed.
    std::int64_t leading = 0;
    std::int64_t batch_stride = 0;
  };

  Type type = Type::kFloat64;
  std::int64_t m = 0, n = 0, k = 0, batch = 1;
  Factor left, right, output;
};

std::optional<Gemm> as_large_gemm(const ContractJob& job);

// Loads cuBLAS. Only in a build with CUDA, as is run().
bool have_cublas();

// On the current card, which is `device`. C must be absent or be D.
void run(const Gemm& gemm, int device, const Call& call);

}  // namespace qstride::kernels::tensor::cuda
