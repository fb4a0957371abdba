// Turns a pass into the arguments and the blob of a CUDA kernel.
#pragma once

#include <cstddef>
#include <variant>
#include <vector>

#include "kernels/backend.h"
#include "kernels/cuda/numbers.h"
#include "kernels/cuda/program.h"

namespace qstride::kernels::cuda {

PassLimits limits(const Target& target);

// The structure of a pass, ready for any coefficients.
class EncodedPass {
 public:
  EncodedPass(const Target& target, const Shape& shape, const Pass& pass, std::size_t row_stride,
              std::span<const Probe> probes = {});

  const std::variant<TileCode, DirectCode>& code() const { return code_; }

  const NumberPlan& numbers() const { return numbers_; }

  std::size_t blob_bytes() const;

  // `blob` is aligned to 16 bytes. With a Binding it gets no numbers, and needs no room for them.
  void write_blob(const Coefficients& coefficients, std::byte* blob) const;

 private:
  TileCode encode_tiles(Target target, const Pass& pass, std::span<const Probe> probes,
                        Index origin);
  DirectCode encode_direct(const Pass& pass, Index origin);
  std::size_t structure_bytes() const;

  std::size_t rows_;  // Of numbers.
  NumberPlan numbers_;
  std::vector<StepCode> steps_;
  std::variant<TileCode, DirectCode> code_;
};

}  // namespace qstride::kernels::cuda
