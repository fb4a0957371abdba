// The tensor jobs on the CPU. A kernel returns when its work is done.
#pragma once

#include "kernels/tensor/jobs.h"

namespace qstride::kernels::tensor::cpu {

Kernel prepare(const MapJob& job);
Kernel prepare(const ReduceJob& job);
Kernel prepare(const ContractJob& job);
void factor(const LuCall& call);

}  // namespace qstride::kernels::tensor::cpu
