#include <cmath>
#include <cstdint>
#include <stdexcept>

#include "kernels/tensor/cuda/device.cuh"
#include "kernels/tensor/cuda/eigenvalues.h"
#include "kernels/tensor/cuda/gpu.h"
#include "kernels/tensor/cuda/solver.cuh"

namespace qstride::kernels::tensor::cuda {
namespace {

// Read by columns, the matrix is its transpose, which has the same eigenvalues.
std::vector<double> solve(std::span<std::complex<double>> matrix, int device, cudaStream_t stream) {
  const auto copy = [&](void* to, const void* from, std::size_t bytes) {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "finding eigenvalues");
  };
  const std::int64_t n = std::llround(std::sqrt(matrix.size()));
  const auto found = scratch(n * sizeof(double), device, stream);
  const auto info = scratch(sizeof(int), device, stream);
  const Solver solver(device, stream);
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  QSTRIDE_CUSOLVER(cusolverDnXsyevd_bufferSize, solver.handle(), solver.parameters(),
                   CUSOLVER_EIG_MODE_NOVECTOR, CUBLAS_FILL_MODE_LOWER, n, CUDA_C_64F, matrix.data(),
                   n, CUDA_R_64F, found.get(), CUDA_C_64F, &device_bytes, &host_bytes);
  const auto space = scratch(std::max<std::size_t>(device_bytes, 1), device, stream);
  QSTRIDE_CUSOLVER(cusolverDnXsyevd, solver.handle(), solver.parameters(),
                   CUSOLVER_EIG_MODE_NOVECTOR, CUBLAS_FILL_MODE_LOWER, n, CUDA_C_64F, matrix.data(),
                   n, CUDA_R_64F, found.get(), CUDA_C_64F, space.get(), device_bytes,
                   solver.host_space(host_bytes), host_bytes, static_cast<int*>(info.get()));
  std::vector<double> values(n);
  int unconverged = 0;
  copy(values.data(), found.get(), n * sizeof(double));
  copy(&unconverged, info.get(), sizeof(int));
  check(cudaStreamSynchronize(stream), "finding eigenvalues");
  if (unconverged != 0) throw std::runtime_error("eigenvalues did not converge");
  return values;
}

}  // namespace

std::optional<std::vector<double>> eigenvalues(std::span<std::complex<double>> matrix, int device,
                                               void* stream) {
  if (!cusolver().found()) return std::nullopt;
  const OnCard card(device);
  try {
    return solve(matrix, device, static_cast<cudaStream_t>(stream));
  } catch (const ResourceError&) {
    return std::nullopt;
  }
}

}  // namespace qstride::kernels::tensor::cuda
