// Stands in for the CUDA back end in a build without it.
#include "kernels/cuda/gpu.h"
#include "kernels/cuda/measures.h"
#include "kernels/cuda/support.h"
#include "kernels/cuda/transport.h"

namespace qstride::kernels::cuda {

int card_number() { return 0; }
const Card& card() { refuse_without_cuda(); }
std::uint64_t free_bytes() { refuse_without_cuda(); }
Target best_target(Precision /*precision*/) { refuse_without_cuda(); }
std::shared_ptr<Queue> make_queue() { refuse_without_cuda(); }
std::unique_ptr<Backend> make_backend(const Target& /*target*/, const Shape& /*shape*/,
                                      int /*threads*/, Queue* /*queue*/) {
  refuse_without_cuda();
}
void* stream() { refuse_without_cuda(); }
void follow_stream(void* /*stream*/) { refuse_without_cuda(); }
void wait_for_all_streams() { refuse_without_cuda(); }
void copy(void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) { refuse_without_cuda(); }
Complex dot(const AmplitudeRange& /*bra*/, const AmplitudeRange& /*ket*/) { refuse_without_cuda(); }
void gram(const GramJob& /*job*/) { refuse_without_cuda(); }
std::optional<std::vector<double>> eigenvalues(std::span<const Complex> /*matrix*/) {
  refuse_without_cuda();
}
void write_zeros(void* /*memory*/, std::size_t /*bytes*/) { refuse_without_cuda(); }
std::unique_ptr<ranks::Mover> make_pinned_mover(ranks::Link& /*link*/) { refuse_without_cuda(); }
std::unique_ptr<ranks::Mover> make_direct_mover(ranks::Link& /*link*/) { refuse_without_cuda(); }

}  // namespace qstride::kernels::cuda
