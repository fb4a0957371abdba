#include <algorithm>
#include <mutex>
#include <thread>

#include "kernels/cuda/backend.cuh"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/readout.cuh"

namespace qstride::kernels::cuda {
namespace {

class CudaBackend final : public Backend {
 public:
  CudaBackend(Queue& queue, const Target& target, const Shape& shape)
      : queue_(queue),
        target_(target),
        shape_(shape),
        memory_(make_device_memory(shape.rows * row_bytes())) {}

  void use_rows(std::size_t rows) override { shape_.rows = rows; }

  void run(const Pass& pass, const Coefficients& coefficients, const Poll& poll) override {
    const EncodedPass encoded(target_, shape_, pass, coefficients.row_stride);
    const auto write = [&](std::byte* blob) { encoded.write_blob(coefficients, blob); };
    const auto launch = [&](std::byte* blob) {
      const Launch where{queue_.stream(), memory_.get(), blob, pass.address_bits, shape_.rows};
      if (const auto* tiles = std::get_if<TileCode>(&encoded.code())) {
        launch_tiles(target_.geometry, *tiles, where);
      } else {
        launch_direct(shape_.precision, std::get<DirectCode>(encoded.code()), where);
      }
    };
    const bool card_is_slower = pass.address_bits >= limits(target_).break_even_bits - 1;
    spin_until(poll, [&] {
      const Turn turn(queue_);
      return queue_.try_submit(encoded.blob_bytes(), card_is_slower, write, launch);
    });
  }

  void wait(const Poll& poll) override {
    const OnCard card;
    record(finished_, queue_.stream());
    spin_until(poll, [&] { return has_happened(finished_); });
  }

  void clear(int from_bits, int to_bits) override {
    const Turn turn(queue_);
    const std::size_t from = amplitude_bytes(shape_.precision) << from_bits;
    const std::size_t to = amplitude_bytes(shape_.precision) << to_bits;
    for (std::size_t row = 0; row < shape_.rows; ++row) {
      check(
          cudaMemsetAsync(memory_.get() + row * row_bytes() + from, 0, to - from, queue_.stream()),
          "clearing amplitudes");
    }
  }

  void* data() override { return memory_.get(); }

  void read(std::span<const Index> addresses, std::span<Complex> out) override {
    const Turn turn(queue_);
    cuda::read(queue_, amplitudes(), addresses, out);
  }

  void gather(int live_bits, const AffineRange& range, void* out) override {
    const Turn turn(queue_);
    cuda::gather(queue_, amplitudes(), live_bits, range, out);
  }

  void marginal(const AffineRange& range, Index kept, std::span<double> out) override {
    const Turn turn(queue_);
    cuda::marginal(queue_, amplitudes(), range, kept, out);
  }

  void correlate(int live_bits, std::span<const Correlation> correlations,
                 std::span<double> out) override {
    const Turn turn(queue_);
    cuda::correlate(queue_, amplitudes(), shape_.address_bits, live_bits, correlations, out);
  }

  void sample(std::size_t row, int live_bits, std::uint64_t seed, std::span<const Parity> outcome,
              std::span<std::uint64_t> out) override {
    const Turn turn(queue_);
    cuda::sample(queue_, amplitudes(row), live_bits, seed, outcome, out);
  }

 private:
  struct Turn {
    explicit Turn(Queue& queue) : lock(queue.mutex()) {}
    std::scoped_lock<std::mutex> lock;
    OnCard card;
  };

  // The card does not say how far a pass is. `poll` runs with no lock held.
  template <class Done>
  static void spin_until(const Poll& poll, Done done) {
    while (!done()) {
      if (poll) poll(0);
      std::this_thread::yield();
    }
  }

  std::size_t row_bytes() const { return amplitude_bytes(shape_.precision) << shape_.address_bits; }
  Amplitudes amplitudes(std::size_t row = 0) const {
    return {shape_.precision, memory_.get() + row * row_bytes()};
  }

  Queue& queue_;
  Target target_;
  Shape shape_;
  DeviceMemory memory_;  // cudaFree waits for the passes that still use it.
  Event finished_ = make_event();
};

}  // namespace

std::unique_ptr<Backend> make_backend(Queue& queue, const Target& target, const Shape& shape) {
  return std::make_unique<CudaBackend>(queue, target, shape);
}

}  // namespace qstride::kernels::cuda
