// Copies chosen amplitudes, to the host or within the card.
#include "kernels/cuda/amplitude.cuh"
#include "kernels/cuda/readout.cuh"

namespace qstride::kernels::cuda {
namespace {

template <class Amp>
__global__ void read_kernel(const Amp* state, const Index* addresses, std::size_t count,
                            double2* out) {
  const std::size_t i = thread_number();
  if (i < count) out[i] = {state[addresses[i]].x, state[addresses[i]].y};
}

template <class Amp>
__global__ void gather_kernel(const Amp* state, Index live_end, Index origin,
                              const __grid_constant__ Masks columns, std::size_t count, Amp* out) {
  const std::size_t i = thread_number();
  if (i >= count) return;
  const Index address = origin ^ columns.combine(i);
  out[i] = address < live_end ? state[address] : Amp{};
}

}  // namespace

void read(Queue& queue, Amplitudes state, std::span<const Index> addresses,
          std::span<Complex> out) {
  auto* batch = reinterpret_cast<Index*>(queue.scratch());
  queue.download(out.size(), sizeof(Complex), out.data(), [&](auto first, auto count, void* to) {
    check(cudaMemcpyAsync(batch, &addresses[first], count * sizeof(Index), cudaMemcpyHostToDevice,
                          queue.stream()),
          "reading amplitudes");
    with_amplitudes(state.precision, state.data, [&](const auto* amplitudes) {
      read_kernel<<<blocks_for(count), kReadoutThreads, 0, queue.stream()>>>(
          amplitudes, batch, count, static_cast<double2*>(to));
    });
    check(cudaGetLastError(), "reading amplitudes");
  });
}

void gather(Queue& queue, Amplitudes state, int live_bits, const AffineRange& range, void* out,
            int threads) {
  const Masks columns(range.columns);
  with_amplitudes(state.precision, state.data, [&]<class Amp>(Amp* amplitudes) {
    const auto produce = [&](auto first, auto count, void* to) {
      // A batch is a power of two long, so `first` shares no bit with a number inside it.
      gather_kernel<<<blocks_for(count), kReadoutThreads, 0, queue.stream()>>>(
          amplitudes, bit(live_bits), range.origin ^ combine(range.columns, first), columns, count,
          static_cast<Amp*>(to));
      check(cudaGetLastError(), "copying the state");
    };
    queue.download(bit(columns.count), sizeof(Amp), out, produce, threads);
  });
}

void gather_on_device(Queue& queue, Amplitudes state, int live_bits, const AffineRange& range,
                      void* out) {
  const Masks columns(range.columns);
  const std::size_t count = bit(columns.count);
  with_amplitudes(state.precision, state.data, [&]<class Amp>(Amp* amplitudes) {
    gather_kernel<<<blocks_for(count), kReadoutThreads, 0, queue.stream()>>>(
        amplitudes, bit(live_bits), range.origin, columns, count, static_cast<Amp*>(out));
  });
  check(cudaGetLastError(), "copying the state");
}

}  // namespace qstride::kernels::cuda
