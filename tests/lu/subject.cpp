#include "tests/lu/subject.h"

#include <algorithm>
#include <memory>

#include "kernels/cpu/instruction_set.h"
#include "kernels/cuda/gpu.h"
#include "kernels/errors.h"
#include "kernels/tensor/cpu/lu.h"
#include "kernels/tensor/cuda/gpu.h"

// Only a build with CUDA has it, and only such a build gets to call it.
extern "C" [[gnu::weak]] int cudaDeviceSynchronize();

namespace qstride::test {
namespace {

using tensor::Type;

// Numbers in the type and on the device of a layout.
class Stored {
 public:
  Stored(const tensor::Layout& layout, const Numbers& numbers)
      : layout_(layout), count_(numbers.size()), host_(count_ + 1) {
    for (std::size_t i = 0; i < count_ * parts(); ++i) {
      const double part = i % parts() == 0 ? numbers[i / parts()].real() : numbers[i / 2].imag();
      if (single()) {
        reinterpret_cast<float*>(host_.data())[i] = static_cast<float>(part);
      } else {
        reinterpret_cast<double*>(host_.data())[i] = part;
      }
    }
    if (layout.device == tensor::kHost || count_ == 0) return;
    card_ = kernels::tensor::cuda::scratch(bytes(), layout.device, nullptr);
    copy(card_.get(), host_.data());
  }

  // An output, filled with what no answer is.
  explicit Stored(const tensor::Layout& layout) : Stored(layout, Numbers(size(layout), 777)) {}

  tensor::View view(std::int64_t offset = 0) {
    auto* const start = static_cast<std::byte*>(card_ ? card_.get() : host_.data());
    return {start + offset * element_bytes(layout_.type), layout_};
  }

  Numbers read() {
    if (card_) copy(host_.data(), card_.get());
    const auto part = [&](std::size_t i) {
      return single() ? reinterpret_cast<float*>(host_.data())[i]
                      : reinterpret_cast<double*>(host_.data())[i];
    };
    Numbers numbers(count_);
    for (std::size_t i = 0; i < count_; ++i) {
      numbers[i] = {part(i * parts()), parts() == 2 ? part(2 * i + 1) : 0};
    }
    return numbers;
  }

 private:
  static std::size_t size(const tensor::Layout& layout) {
    std::size_t count = 1;
    for (const std::int64_t extent : layout.extents) count *= extent;
    return count;
  }
  void copy(void* to, const void* from) const {
    ASSERT_EQ(cudaDeviceSynchronize(), 0);
    kernels::cuda::copy(to, from, bytes());
  }
  bool single() const { return real_type(layout_.type) == Type::kFloat32; }
  std::size_t parts() const { return is_complex(layout_.type) ? 2 : 1; }
  std::size_t bytes() const { return count_ * element_bytes(layout_.type); }

  struct alignas(16) Cell {
    std::byte bytes[16];
  };

  tensor::Layout layout_;
  std::size_t count_;
  std::vector<Cell> host_;
  std::shared_ptr<void> card_;
};

}  // namespace

void PrintTo(const LuSubject& subject, std::ostream* out) {
  std::string place = subject.instruction_set;
  std::erase(place, '-');
  if (place.empty()) place = subject.device == tensor::kHost ? "cpu" : "gpu";
  *out << place << '_' << tensor::kTypeNames[static_cast<int>(subject.type)];
}

std::vector<LuSubject> lu_subjects(bool with_instruction_sets) {
  std::vector<LuSubject> subjects;
  for (const Type type : {Type::kFloat32, Type::kFloat64, Type::kComplex64, Type::kComplex128}) {
    subjects.push_back({type, tensor::kHost, ""});
    subjects.push_back({type, 0, ""});
    if (!with_instruction_sets) continue;
    for (const auto& set : kernels::cpu::instruction_sets().subspan(1)) {
      subjects.push_back({type, tensor::kHost, std::string(set.name)});
    }
  }
  return subjects;
}

void Slogdet::SetUp() {
  try {
    if (on_gpu()) kernels::cuda::card();
  } catch (const DeviceError& error) {
    GTEST_SKIP() << error.what();
  }
}

Answers Slogdet::run(const Matrices& matrices, Wanted wanted, int threads) {
  const LuSubject& subject = GetParam();
  const tensor::Layout layout{subject.type, matrices.extents, matrices.strides, subject.device};
  const tensor::SlogdetLayouts due = tensor::slogdet_layouts(layout);
  Stored input(layout, matrices.numbers);
  Stored sign(due.sign);
  Stored log_abs(due.log_abs);
  Stored inverse = wanted.inverse ? Stored(due.inverse) : Stored(due.inverse, {});
  Stored condition = wanted.condition ? Stored(due.condition) : Stored(due.condition, {});
  if (is_public()) {
    tensor::SlogdetOutputs outputs{sign.view(), log_abs.view()};
    if (wanted.inverse) outputs.inverse = inverse.view();
    if (wanted.condition) outputs.condition = condition.view();
    tensor::slogdet(input.view(matrices.offset), outputs, {.threads = threads});
  } else {  // One axis of dense matrices.
    namespace lu = kernels::tensor::lu;
    const std::int64_t order = matrices.extents[1];
    lu::factor_with(lu::eliminators(subject.instruction_set),
                    {subject.type,
                     order,
                     {{matrices.extents[0], {order * order}}},
                     order,
                     1,
                     input.view().data,
                     sign.view().data,
                     log_abs.view().data,
                     wanted.inverse ? inverse.view().data : nullptr,
                     wanted.condition ? condition.view().data : nullptr,
                     {.threads = threads}});
  }
  return {sign.read(), log_abs.read(), inverse.read(), condition.read()};
}

}  // namespace qstride::test
