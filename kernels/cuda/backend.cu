#include <algorithm>
#include <cstring>
#include <utility>

#include "kernels/cuda/backend.cuh"
#include "kernels/cuda/calculator.cuh"
#include "kernels/cuda/gpu.h"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/patches.h"
#include "kernels/cuda/pool.cuh"
#include "kernels/cuda/product_kernel.cuh"
#include "kernels/cuda/readout.cuh"
#include "kernels/cuda/state_memory.cuh"

namespace qstride::kernels::cuda {
namespace {

__global__ void spread(const std::byte* blob, SpreadCode code, unsigned first_row, unsigned pieces,
                       uint4* out) {
  const auto piece = static_cast<unsigned>(thread_number());
  if (piece >= pieces) return;
  out[piece] =
      *reinterpret_cast<const uint4*>(blob + code.source(blob, first_row, piece * kPieceBytes));
}

class CudaBackend final : public Backend {
 public:
  CudaBackend(Queue& queue, const Target& target, const Shape& shape, int threads)
      : queue_(queue),
        target_(target),
        shape_(shape),
        threads_(threads),
        memory_(allocate(shape.rows * row_bytes())) {}

  Calculator* calculator() override { return &calculator_; }

  void use_rows(std::size_t rows) override { shape_.rows = rows; }

  void run(const Pass& pass, const Coefficients& coefficients, const Poll& poll) override {
    const bool was_nearly_done = std::exchange(nearly_done_, false);
    if (run_with_products(pass, coefficients, poll)) return;
    const EncodedPass encoded(target_, shape_, pass, coefficients.row_stride);
    if (goes_with_launch(encoded, coefficients)) {
      ShortBlob own{};
      encoded.write_blob(coefficients, own.bytes.data());
      const Turn turn(queue_);
      launch(pass, encoded.code(), nullptr, 0, shape_.rows, nullptr, own);
      nearly_done_ = was_nearly_done;
      return;
    }
    if (coefficients.patches.empty()) {
      return submit(pass, encoded, coefficients, poll,
                    [&](std::byte* blob) { launch(pass, encoded.code(), blob, 0, shape_.rows); });
    }
    const EncodedPatches patched(encoded, coefficients, shape_.rows);
    const SpreadCode& code = patched.spread();
    if (code.spread_bytes(1) > Queue::kScratchBytes) throw DeviceError("a pass is too long");
    const std::size_t most = (Queue::kScratchBytes - code.structure_bytes) / code.row_bytes;
    const auto launch_all = [&](std::byte* blob) {
      for (std::size_t first = 0; first < shape_.rows; first += most) {
        const std::size_t rows = std::min(most, shape_.rows - first);
        const std::size_t pieces = code.spread_bytes(rows) / kPieceBytes;
        spread<<<blocks_for(pieces), kReadoutThreads, 0, queue_.stream()>>>(
            blob, code, first, pieces, reinterpret_cast<uint4*>(queue_.scratch()));
        check(cudaGetLastError(), "spreading a pass");
        launch(pass, patched.code(rows), queue_.scratch(), first, rows);
      }
    };
    submit(
        pass, patched.blob_bytes(), poll, [&](std::byte* blob) { patched.write_blob(blob); },
        launch_all);
  }

  void run_probed(const Pass& pass, const Coefficients& coefficients, std::span<const Probe> probes,
                  std::span<double> sums, const Poll& poll) override {
    if (probes.empty()) return run(pass, coefficients, poll);
    nearly_done_ = false;
    const EncodedPass encoded(target_, shape_, pass, coefficients.row_stride, probes);
    const auto& code = std::get<TileCode>(encoded.code());
    submit(
        pass, encoded, coefficients, poll,
        [&](std::byte* blob) {
          launch(pass, code, blob, 0, shape_.rows, clear_probe_sums(queue_, code, shape_.rows));
        },
        [&] {
          queue_.download(sums.size(), sizeof(double), sums.data(),
                          [&](std::size_t first, std::size_t count, void* out) {
                            finish_probe_sums(queue_, code, first, count,
                                              static_cast<double*>(out));
                          });
        });
  }

  void wait(const Poll& poll) override {
    const OnCard card;
    record(finished_, queue_.stream());
    spin_until(poll, [&] { return has_happened(finished_); });
    nearly_done_ = true;
  }

  bool is_nearly_done() const override { return nearly_done_; }

  void clear(int from_bits, int to_bits) override {
    const Turn turn(queue_);
    const std::size_t from = amplitude_bytes(shape_.precision) << from_bits;
    const std::size_t to = amplitude_bytes(shape_.precision) << to_bits;
    // A pitch must fit an int. Rows that large are few.
    const std::size_t together = row_bytes() < bit(30) ? shape_.rows : 1;
    for (std::size_t row = 0; row < shape_.rows; row += together) {
      std::byte* const first = memory_.get() + row * row_bytes() + from;
      check(together == 1
                ? cudaMemsetAsync(first, 0, to - from, queue_.stream())
                : cudaMemset2DAsync(first, row_bytes(), 0, to - from, together, queue_.stream()),
            "clearing amplitudes");
    }
  }

  void copy_row(std::size_t to, const void* from, int live_bits) override {
    const Turn turn(queue_);
    check(cudaMemcpyAsync(amplitudes(to).data, from, amplitude_bytes(shape_.precision) << live_bits,
                          cudaMemcpyDeviceToDevice, queue_.stream()),
          "copying amplitudes");
  }

  void* data() override { return memory_.get(); }

  void read(std::span<const Index> addresses, std::span<Complex> out) override {
    const Turn turn(queue_);
    cuda::read(queue_, amplitudes(), addresses, out);
  }

  void gather(int live_bits, const AffineRange& range, void* out) override {
    const Turn turn(queue_);
    cuda::gather(queue_, amplitudes(), live_bits, range, out, threads_);
  }

  void gather_on_device(int live_bits, const AffineRange& range, void* out) override {
    const Turn turn(queue_);
    cuda::gather_on_device(queue_, amplitudes(), live_bits, range, out);
  }

  void marginal(const AffineRange& range, Index kept, std::span<double> out) override {
    const Turn turn(queue_);
    cuda::marginal(queue_, amplitudes(), range, kept, out, threads_);
  }

  // Directions that come together share their surveys, so the count is the same for any rows.
  std::size_t directions_in_call(int live_bits) const override {
    return std::clamp<std::size_t>(9 * (bit(33) >> live_bits), 9, 1024);
  }

  void correlate(int live_bits, std::span<const Correlation> correlations, std::span<double> out,
                 const Poll& /*poll*/) override {
    const Turn turn(queue_);
    cuda::correlate(queue_, amplitudes(), shape_.address_bits, live_bits, correlations, out);
  }

  void sample(std::size_t row, int live_bits, std::uint64_t seed, std::span<const Parity> outcome,
              std::span<std::uint64_t> out) override {
    const Turn turn(queue_);
    cuda::sample(queue_, amplitudes(row), {}, live_bits, seed, outcome, out, threads_);
  }

  void sample_rows(std::span<const std::size_t> ends, int live_bits, std::uint64_t seed,
                   std::span<const Parity> outcome, std::span<std::uint64_t> out) override {
    const Turn turn(queue_);
    cuda::sample(queue_, amplitudes(), {ends, shape_.address_bits}, live_bits, seed, outcome, out,
                 threads_);
  }

 private:
  std::shared_ptr<std::byte> allocate(std::size_t bytes) const {
    if (shape_.brief && bytes <= kPoolKeptBytes / 2) return borrow(bytes, queue_.stream());
    return state_memory(bytes);
  }

  // Than the host that plans the passes, for one that visits so many address bits.
  bool card_is_slower(int bits) const {
    return shape_.rows << bits >= bit(limits(target_).break_even_bits - 1);
  }

  bool goes_with_launch(const EncodedPass& encoded, const Coefficients& coefficients) const {
    const auto* direct = std::get_if<DirectCode>(&encoded.code());
    return direct != nullptr && coefficients.patches.empty() && coefficients.binding == nullptr &&
           encoded.blob_bytes() <= sizeof(ShortBlob) && !card_is_slower(direct->visited_bits());
  }

  // `then` runs before any other state gets the queue.
  using OnBlob = std::function<void(std::byte*)>;
  void submit(const Pass& pass, std::size_t bytes, const Poll& poll, const OnBlob& write,
              const OnBlob& start, const std::function<void()>& then = {}) {
    spin_until(poll, [&] {
      const Turn turn(queue_);
      if (!queue_.try_submit(bytes, card_is_slower(pass.address_bits), write, start)) return false;
      if (then) then();
      return true;
    });
  }

  void submit(const Pass& pass, const EncodedPass& encoded, const Coefficients& coefficients,
              const Poll& poll, const OnBlob& start, const std::function<void()>& then = {}) {
    if (coefficients.binding == nullptr) {
      const auto write = [&](std::byte* blob) { encoded.write_blob(coefficients, blob); };
      return submit(pass, encoded.blob_bytes(), poll, write, start, then);
    }
    const std::shared_ptr<std::byte> blob = calculator_.bind(encoded, coefficients, shape_, poll);
    const Turn turn(queue_);
    start(blob.get());
    if (then) then();
  }

  // Returns false, having done nothing, where no step of the pass runs as a product.
  bool run_with_products(const Pass& pass, const Coefficients& coefficients, const Poll& poll) {
    if (!has_products_ || shape_.rows > 1 || coefficients.row_stride != 0 ||
        !coefficients.patches.empty()) {
      return false;
    }
    const auto parts = cut_at_products(pass, shape_);
    for (const auto& part : parts) {
      if (const auto* rest = std::get_if<Pass>(&part)) {
        run(*rest, coefficients, poll);
        continue;
      }
      const auto& product = std::get<Product>(part);
      const Amplitudes state{
          shape_.precision, memory_.get() + pass.first_address * amplitude_bytes(shape_.precision)};
      const auto matrix = std::as_bytes(
          std::span(product.matrix.in(coefficients.values.data()), bit(2 * product.places.size())));
      submit(
          pass, matrix.size(), poll,
          [&](std::byte* blob) { std::memcpy(blob, matrix.data(), matrix.size()); },
          [&](std::byte* blob) { launch_product(queue_, state, product, blob); });
    }
    return !parts.empty();
  }

  void launch(const Pass& pass, const std::variant<TileCode, DirectCode>& code, std::byte* blob,
              std::size_t first_row, std::size_t rows, FixedSum* sums = nullptr,
              const ShortBlob& own = {}) const {
    std::byte* const first = memory_.get() + first_row * row_bytes() +
                             pass.first_address * amplitude_bytes(shape_.precision);
    const Launch where{queue_.stream(), first, blob, rows, sums};
    if (const auto* tiles = std::get_if<TileCode>(&code)) {
      launch_tiles(target_.geometry, *tiles, where);
    } else {
      launch_direct(shape_.precision, std::get<DirectCode>(code), where, own);
    }
  }

  std::size_t row_bytes() const { return amplitude_bytes(shape_.precision) << shape_.address_bits; }
  Amplitudes amplitudes(std::size_t row = 0) const {
    return {shape_.precision, memory_.get() + row * row_bytes()};
  }

  Queue& queue_;
  Target target_;
  Shape shape_;
  int threads_;
  bool has_products_ = target_.tensor_cores && best_target(Precision::kDouble).tensor_cores;
  std::shared_ptr<std::byte> memory_;  // It is freed only after the passes that still use it.
  CardCalculator calculator_{queue_};
  Event finished_ = make_event();
  bool nearly_done_ = false;
};

}  // namespace

std::unique_ptr<Backend> make_backend(Queue& queue, const Target& target, const Shape& shape,
                                      int threads) {
  return std::make_unique<CudaBackend>(queue, target, shape, threads);
}

}  // namespace qstride::kernels::cuda
