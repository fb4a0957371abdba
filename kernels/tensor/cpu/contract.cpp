// Chooses how a contraction is done.
#include <algorithm>
#include <bit>

#include "kernels/cpu/buffer.h"
#include "kernels/tensor/cpu/cpu.h"
#include "kernels/tensor/cpu/fold.h"
#include "kernels/tensor/cpu/product.h"

namespace qstride::kernels::tensor::cpu {
namespace {

constexpr std::int64_t kMostPartialElements = 1 << 21;
constexpr std::int64_t kMostParts = 64;
constexpr std::int64_t kFewestParts = 4;

Offset finest_stride(const Axes& axes, Operand operand) {
  return stride_range(axes, operand).first;
}

Axes output_axes(const ContractJob& job) {
  Axes axes = job.m;
  axes.insert(axes.end(), job.n.begin(), job.n.end());
  axes.insert(axes.end(), job.batch.begin(), job.batch.end());
  return axes;
}

// Vectors run along the side on which D is finest, unless that is too short to fill one.
bool vectors_suit_n(const ContractJob& job, std::int64_t lanes) {
  const std::int64_t height = std::min(volume(job.m), lanes);
  const std::int64_t width = std::min(volume(job.n), lanes);
  if (height != width) return width > height;
  return finest_stride(job.n, kD) < finest_stride(job.m, kD);
}

// The micro-kernel needs a few results for each step along k, and a vector to have neighbours.
bool suits_fold(const ContractJob& job) {
  const std::int64_t height = volume(job.m);
  const std::int64_t width = volume(job.n);
  if (height * width < 4 || job.k.empty()) return true;
  if (height == 1) return finest_stride(job.n, kB) != 1;
  if (width == 1) return finest_stride(job.m, kA) != 1;
  const bool batch_is_finest = finest_stride(job.batch, kD) == 1;
  return volume(job.batch) >= 16 && height * width <= (batch_is_finest ? 64 : 9);
}

Kernel prepare_as_fold(const ContractJob& job, const Routines& routines) {
  const auto input = [&](Operand operand) {
    return Input{job.type, job.conjugate[operand] ? Unary::kConjugate : Unary::kIdentity};
  };
  return prepare(FoldJob{output_axes(job), job.k, input(kA), input(kB), addition(job.semiring),
                         job.semiring, job.type},
                 routines);
}

// A small D gives the threads too little to share, so parts of k get a D each, and those are
// folded.
Kernel prepare_in_parts(ContractJob job, bool swapped, std::int64_t parts,
                        const Routines& routines) {
  Axes kept = output_axes(job);
  Offset size = 1;
  for (Axes* axes : {&job.m, &job.n, &job.batch}) size = make_dense(*axes, kD, size);
  make_dense(kept, kA);
  const Type type = working_type(job.type);
  const ProductKernel product(job, type, routines, swapped, parts, size);
  const Kernel fold = prepare(FoldJob{kept,
                                      {{product.parts(), {size}}},
                                      {type},
                                      std::nullopt,
                                      addition(job.semiring),
                                      job.semiring,
                                      job.type},
                              routines);
  return [=, unit = unit_scale(job.semiring)](const Call& call) {
    const kernels::cpu::Buffer partial(product.parts() * size * element_bytes(type));
    product({{call.inputs[kA], call.inputs[kB]}, partial.as<void>(), {unit}, call.execution});
    fold(
        {{partial.as<void>(), nullptr, call.inputs[kC]}, call.output, call.scales, call.execution});
  };
}

Kernel prepare_as_product(const ContractJob& job, bool swapped, const Routines& routines) {
  const std::int64_t results = volume(job.batch) * volume(job.m) * volume(job.n);
  const std::int64_t parts =
      std::min({kMostParts / volume(job.batch), kMostPartialElements / results,
                volume(job.k) / (kDepthForParts / kFewestParts)});
  if (parts < kFewestParts) return ProductKernel(job, job.type, routines, swapped);
  const auto even_parts = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(parts));
  return prepare_in_parts(job, swapped, even_parts, routines);
}

}  // namespace

Kernel prepare(const ContractJob& job, const Routines& routines) {
  if (suits_fold(job)) return prepare_as_fold(job, routines);
  const auto bytes = static_cast<std::int64_t>(element_bytes(working_type(job.type)));
  if (!vectors_suit_n(job, routines.vector_bytes / bytes)) {
    return prepare_as_product(job, false, routines);
  }
  return prepare_as_product(mirrored(job), true, routines);
}

Kernel prepare(const ContractJob& job) {
  // Matrices too small for the widest vectors may still fill those of the next instruction set.
  const std::span<const Routines> choices = all_routines();
  const std::int64_t longest = std::max(volume(job.m), volume(job.n));
  const auto bytes = longest * static_cast<std::int64_t>(element_bytes(working_type(job.type)));
  const bool too_wide =
      longest > 1 && bytes < choices[0].vector_bytes && choices[0].vector_bytes > 32;
  return prepare(job, too_wide && choices.size() > 1 ? choices[1] : choices[0]);
}

}  // namespace qstride::kernels::tensor::cpu
