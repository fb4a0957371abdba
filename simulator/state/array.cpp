#include "simulator/state/array.h"

#include <cstring>
#include <functional>
#include <numeric>
#include <utility>

#include "kernels/cpu/buffer.h"
#include "kernels/cuda/gpu.h"
#include "kernels/tensor/cuda/gpu.h"

namespace qstride {

tensor::CallOptions Workplace::call() const {
  return {.execution = {.stream = on_gpu ? kernels::cuda::stream() : nullptr, .threads = threads}};
}

tensor::CallOptions Workplace::adding_to(const tensor::View& sum) const {
  tensor::CallOptions options = call();
  options.c = sum;
  return options;
}

tensor::Type amplitude_type(Precision precision) {
  return precision == Precision::kSingle ? tensor::Type::kComplex64 : tensor::Type::kComplex128;
}

WorkArray::WorkArray(const Workplace& place, tensor::Type type, tensor::Extents extents)
    : bytes_(std::accumulate(extents.begin(), extents.end(), element_bytes(type),
                             std::multiplies<std::size_t>{})) {
  if (place.on_gpu) {
    memory_ = kernels::tensor::cuda::scratch(bytes_, place.device(), kernels::cuda::stream());
  } else {
    const auto buffer = std::make_shared<kernels::cpu::Buffer>(bytes_);
    memory_ = {buffer, buffer->as<void>()};
  }
  view_ = {memory_.get(), {type, std::move(extents), {}, place.device()}};
}

WorkArray WorkArray::zeros(const Workplace& place, tensor::Extents extents) {
  WorkArray array(place, tensor::Type::kComplex128, std::move(extents));
  if (place.on_gpu) {
    kernels::cuda::copy(array.view_.data, std::vector<std::byte>(array.bytes_).data(),
                        array.bytes_);
  } else {
    std::memset(array.view_.data, 0, array.bytes_);
  }
  return array;
}

std::vector<std::complex<double>> WorkArray::numbers() const {
  const std::size_t count = bytes_ / sizeof(std::complex<double>);
  const auto* first = static_cast<const std::complex<double>*>(view_.data);
  if (view_.layout.device == tensor::kHost) return {first, first + count};
  std::vector<std::complex<double>> numbers(count);
  kernels::cuda::copy(numbers.data(), first, bytes_);
  return numbers;
}

}  // namespace qstride
