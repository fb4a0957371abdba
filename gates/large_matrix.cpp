#include "gates/large_matrix.h"

#include <algorithm>

#include "kernels/tensor/cpu/cpu.h"

namespace qstride {

MatrixView MatrixView::block(std::int64_t top, std::int64_t left, std::int64_t height,
                             std::int64_t width) const {
  std::byte* const first =
      static_cast<std::byte*>(data) + (top * row_step + left * column_step) * element_bytes(type);
  return {first, type, height, width, row_step, column_step, conjugate};
}

void multiply_matrices(const MatrixView& out, const MatrixView& a, const MatrixView& b) {
  const kernels::tensor::ContractJob job{
      .batch = {},
      .m = {{out.rows, {a.row_step, 0, 0, out.row_step}}},
      .n = {{out.columns, {0, b.column_step, 0, out.column_step}}},
      .k = {{a.columns, {a.column_step, b.row_step, 0, 0}}},
      .type = out.type,
      .conjugate = {a.conjugate, b.conjugate}};
  kernels::tensor::cpu::prepare(job)(
      {.inputs = {a.data, b.data}, .output = out.data, .execution = {}});
}

// Each strip of columns is multiplied from the diagonal down, and mirrored. Narrower strips would
// spend on packing `a` what they save.
void multiply_by_adjoint(const MatrixView& out, const MatrixView& a) {
  constexpr std::int64_t kMostStrips = 4;
  constexpr std::int64_t kNarrowestStrip = 64;
  const std::int64_t size = a.columns;
  const std::int64_t strips = std::clamp<std::int64_t>(size / kNarrowestStrip, 1, kMostStrips);
  for (std::int64_t strip = 0; strip < strips; ++strip) {
    const std::int64_t first = size * strip / strips;
    const std::int64_t end = size * (strip + 1) / strips;
    multiply_matrices(out.block(first, first, size - first, end - first),
                      a.block(0, first, a.rows, size - first).adjoint(),
                      a.block(0, first, a.rows, end - first));
    if (end == size) break;
    scale_matrix(out.block(first, end, end - first, size - end), 1,
                 out.block(end, first, size - end, end - first).adjoint());
  }
}

void scale_matrix(const MatrixView& out, double scale, const MatrixView& a, bool add) {
  using tensor::Unary;
  kernels::tensor::MapJob job{
      .axes = {{out.rows, {a.row_step, add ? out.row_step : 0, 0, out.row_step}},
               {out.columns, {a.column_step, add ? out.column_step : 0, 0, out.column_step}}},
      .inputs = {{a.type, a.conjugate ? Unary::kConjugate : Unary::kIdentity}},
      .output = out.type};
  if (add) job.inputs.push_back({out.type});
  kernels::tensor::cpu::prepare(job)({.inputs = {a.data, add ? out.data : nullptr},
                                      .output = out.data,
                                      .scales = {scale, 1.0, 1.0},
                                      .execution = {}});
}

}  // namespace qstride
