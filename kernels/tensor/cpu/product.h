// Contractions as blocked matrix products. The permutations of A and B happen as their tiles are
// packed, and that of D as the micro-kernel stores.
#pragma once

#include "kernels/tensor/cpu/blocking.h"

namespace qstride::kernels::tensor::cpu {

class ProductKernel {
 public:
  // D has the type `output`. With several parts, k is shared out among them, and each has a D of
  // its own, `part_stride` after the last.
  ProductKernel(const ContractJob& job, Type output, const Routines& routines, bool swapped,
                std::int64_t parts = 1, Offset part_stride = 0);

  // It may be less than was asked for.
  std::int64_t parts() const { return parts_; }

  void operator()(Call call) const;

 private:
  class Worker;

  const Routines* routines_;
  Blocking blocking_;
  Type type_;
  Type output_;
  Semiring semiring_;
  std::array<bool, 2> conjugate_;
  bool swapped_;             // Whether the job's A is the call's B.
  std::int64_t part_depth_;  // In tiles of k.
  std::int64_t parts_;
  Offset part_stride_;
};

}  // namespace qstride::kernels::tensor::cpu
