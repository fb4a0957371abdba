// Work space on a state's device, for the tensor engine. On a GPU that engine is put on the stream
// of the passes, so the two need not wait for each other.
#pragma once

#include <complex>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "kernels/cuda/gpu.h"
#include "simulator/engine.h"
#include "simulator/tensor/operations.h"

namespace qstride {

// Where tensor operations run.
struct Workplace {
  bool on_gpu = false;
  int threads = 0;

  static Workplace of(const Engine& engine) {
    return {engine.device() == Device::kGpu, engine.threads()};
  }

  int device() const { return on_gpu ? kernels::cuda::card_number() : tensor::kHost; }
  tensor::CallOptions call() const;

  // The same, to add to what `sum` holds.
  tensor::CallOptions adding_to(const tensor::View& sum) const;

  // A state is taken in pieces of so many bits. That bounds the copies that a change of type makes,
  // and the time between calls of `progress`.
  int piece_bits() const { return on_gpu ? 24 : 18; }
};

tensor::Type amplitude_type(Precision precision);

class WorkArray {
 public:
  // Dense, and not yet written.
  WorkArray(const Workplace& place, tensor::Type type, tensor::Extents extents);

  // Of complex128.
  static WorkArray zeros(const Workplace& place, tensor::Extents extents);

  const tensor::View& view() const { return view_; }
  std::size_t bytes() const { return bytes_; }
  bool on_gpu() const { return view_.layout.device != tensor::kHost; }

  void clear() const;

  // The next four are for an array of complex128.

  // In its device's memory.
  std::span<std::complex<double>> in_place() const {
    return {static_cast<std::complex<double>*>(view_.data), bytes_ / sizeof(std::complex<double>)};
  }

  // Copies to and from the host, once all work on it is done.
  std::vector<std::complex<double>> numbers() const;
  void copy_to(std::span<std::complex<double>> numbers) const;
  void assign(std::span<const std::complex<double>> numbers) const;

 private:
  void copy(void* to, const void* from) const;

  std::size_t bytes_;
  std::shared_ptr<void> memory_;
  tensor::View view_;
};

}  // namespace qstride
