#include "kernels/tensor/cuda/gemm.h"

#include <algorithm>

namespace qstride::kernels::tensor::cuda {
namespace {

std::optional<Gemm::Factor> as_matrix(const ContractJob& job, Operand operand, const Axis& rows,
                                      const Axis& columns) {
  const bool transposed = rows.strides[operand] != 1;
  const Axis& inner = transposed ? columns : rows;
  const Axis& outer = transposed ? rows : columns;
  const Gemm::Factor factor{
      operand, transposed, operand != kD && job.conjugate[operand] && is_complex(job.type),
      outer.strides[operand], job.batch.empty() ? 0 : job.batch[0].strides[operand]};
  if (inner.strides[operand] != 1 || factor.leading < inner.extent || factor.batch_stride < 0 ||
      (factor.conjugated && !transposed)) {
    return std::nullopt;
  }
  return factor;
}

}  // namespace

std::optional<Gemm> as_large_gemm(const ContractJob& job) {
  constexpr std::int64_t kLarge = 512;
  if (job.semiring != Semiring::kPlusTimes || job.type == Type::kComplex32 ||
      job.batch.size() > 1 || job.m.size() != 1 || job.n.size() != 1 || job.k.size() != 1 ||
      std::min({job.m[0].extent, job.n[0].extent, job.k[0].extent}) < kLarge) {
    return std::nullopt;
  }
  const bool in_order = job.m[0].strides[kD] == 1;
  const Axis& rows = in_order ? job.m[0] : job.n[0];
  const Axis& columns = in_order ? job.n[0] : job.m[0];
  const auto left = as_matrix(job, in_order ? kA : kB, rows, job.k[0]);
  const auto right = as_matrix(job, in_order ? kB : kA, job.k[0], columns);
  const auto output = as_matrix(job, kD, rows, columns);
  if (!left || !right || !output) return std::nullopt;
  return Gemm{job.type,          rows.extent, columns.extent, job.k[0].extent,
              volume(job.batch), *left,       *right,         *output};
}

}  // namespace qstride::kernels::tensor::cuda
