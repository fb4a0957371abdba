// Contractions without tensor cores, for those whose time is that of moving their operands: dot
// products, matrices times vectors, batches of tiny matrices, and small gates on large tensors.
#pragma once

#include "kernels/tensor/jobs.h"

namespace qstride::kernels::tensor::cuda {

// Right for any job, with the small operand as A or as B. Only in a build with CUDA.
Kernel prepare_thin(const ContractJob& job, int device);

}  // namespace qstride::kernels::tensor::cuda
