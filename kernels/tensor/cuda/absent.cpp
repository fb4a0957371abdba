// Stands in for the GPU's tensor kernels in a build without CUDA.
#include "kernels/cuda/support.h"
#include "kernels/tensor/cuda/eigenvalues.h"
#include "kernels/tensor/cuda/gpu.h"

namespace qstride::kernels::tensor::cuda {

using kernels::cuda::refuse_without_cuda;

Kernel prepare(const MapJob& /*job*/, int /*device*/) { refuse_without_cuda(); }
Kernel prepare(const ReduceJob& /*job*/, int /*device*/) { refuse_without_cuda(); }
Kernel prepare(const ContractJob& /*job*/, int /*device*/) { refuse_without_cuda(); }
void factor(const LuCall& /*call*/, int /*device*/) { refuse_without_cuda(); }
std::optional<std::vector<double>> eigenvalues(std::span<std::complex<double>> /*matrix*/,
                                               int /*device*/, void* /*stream*/) {
  refuse_without_cuda();
}
std::shared_ptr<void> scratch(std::size_t /*bytes*/, int /*device*/, void* /*stream*/) {
  refuse_without_cuda();
}
void store(double /*value*/, void* /*memory*/, int /*device*/, void* /*stream*/) {
  refuse_without_cuda();
}

}  // namespace qstride::kernels::tensor::cuda
