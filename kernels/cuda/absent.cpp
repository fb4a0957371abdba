// Stands in for the CUDA back end in a build without it.
#include "kernels/cuda/gpu.h"
#include "kernels/cuda/support.h"

namespace qstride::kernels::cuda {
namespace {

[[noreturn]] void refuse() {
  refuse_gpu("this build of qstride has no CUDA code; build it again with nvcc on PATH");
}

}  // namespace

const Card& card() { refuse(); }
std::uint64_t free_bytes() { refuse(); }
Target best_target(Precision /*precision*/) { refuse(); }
std::unique_ptr<Backend> make_backend(const Target& /*target*/, const Shape& /*shape*/) {
  refuse();
}
void copy(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) { refuse(); }

}  // namespace qstride::kernels::cuda
