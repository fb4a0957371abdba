#include "simulator/state/array.h"

#include <cstring>
#include <functional>
#include <numeric>
#include <utility>

#include "kernels/cpu/buffer.h"
#include "kernels/cuda/gpu.h"
#include "kernels/cuda/measures.h"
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
  array.clear();
  return array;
}

void WorkArray::clear() const {
  if (on_gpu()) return kernels::cuda::write_zeros(view_.data, bytes_);
  std::memset(view_.data, 0, bytes_);
}

std::vector<std::complex<double>> WorkArray::numbers() const {
  std::vector<std::complex<double>> numbers(in_place().size());
  copy_to(numbers);
  return numbers;
}

void WorkArray::copy_to(std::span<std::complex<double>> numbers) const {
  copy(numbers.data(), view_.data);
}

void WorkArray::assign(std::span<const std::complex<double>> numbers) const {
  copy(view_.data, numbers.data());
}

void WorkArray::copy(void* to, const void* from) const {
  if (on_gpu()) return kernels::cuda::copy(to, from, bytes_);
  std::memcpy(to, from, bytes_);
}

}  // namespace qstride
