// Folds a sequence of arrays so that rounding errors grow with the logarithm of their number.
#pragma once

#include <algorithm>
#include <bit>

#include "kernels/tensor/cpu/stream.h"

namespace qstride::kernels::tensor::cpu {

// Level i holds the fold of up to 16 results of level i - 1. The memory has room for all levels.
class Cascade {
 public:
  static int levels(std::int64_t arrays) {
    return std::bit_width<std::uint64_t>(arrays) / kBits + 1;
  }

  Cascade(const Routines& routines, Binary op, Type type, std::byte* memory, std::int64_t count)
      : routines_(routines), op_(op), type_(type), memory_(memory), count_(count) {}

  void add(Stream& stream) {
    if (held(0) == 0) {
      stream.write(level(0));
    } else {
      routines_.join(op_, type_, level(0), stream.data(), level(0), count_);
    }
    const std::int64_t next = added_ + 1;
    for (int i = 0; (next >> (kBits * i)) % (1 << kBits) == 0; ++i) {
      if (held(i + 1) == 0) {
        std::copy(level(i), level(i + 1), level(i + 1));
      } else {
        routines_.join(op_, type_, level(i + 1), level(i), level(i + 1), count_);
      }
    }
    added_ = next;
  }

  const std::byte* total() {
    std::byte* result = nullptr;
    for (int i = 0; i < levels(added_); ++i) {
      if (held(i) == 0) continue;
      if (result) routines_.join(op_, type_, level(i), result, level(i), count_);
      result = level(i);
    }
    return result;
  }

 private:
  static constexpr int kBits = 4;

  std::int64_t held(int i) const { return (added_ >> (kBits * i)) % (1 << kBits); }
  std::byte* level(int i) const { return element(memory_, i * count_, type_); }

  const Routines& routines_;
  Binary op_;
  Type type_;
  std::byte* memory_;
  std::int64_t count_;
  std::int64_t added_ = 0;
};

}  // namespace qstride::kernels::tensor::cpu
