// Tensors of small whole numbers in scrambled layouts, and a slow walk over their modes. Whole
// numbers make every order of summation exact.
#pragma once

#include <algorithm>
#include <complex>
#include <functional>
#include <numeric>
#include <random>
#include <vector>

#include "simulator/tensor/operations.h"

namespace qstride::test {

using tensor::Extents;
using tensor::Modes;
using tensor::Scalar;
using tensor::Type;

inline int below(std::mt19937& random, int bound) { return static_cast<int>(random() % bound); }

// Calls `visit` with each index of a tensor of these extents.
inline void for_each_index(const Extents& extents,
                           const std::function<void(const Extents&)>& visit) {
  if (std::ranges::count(extents, 0) != 0) return;
  Extents index(extents.size());
  while (true) {
    visit(index);
    std::size_t axis = 0;
    for (; axis < index.size() && ++index[axis] == extents[axis]; ++axis) index[axis] = 0;
    if (axis == index.size()) return;
  }
}

class Sample {
 public:
  // Its axes lie in memory in a random order, some backwards and some with gaps.
  Sample(std::mt19937& random, Type type, Modes own_modes, const Extents& extents)
      : modes(std::move(own_modes)), layout{type, extents, extents} {
    std::vector<int> order(extents.size());
    std::iota(order.begin(), order.end(), 0);
    if (below(random, 2) == 0) std::ranges::shuffle(order, random);
    std::int64_t size = 1;
    for (const int axis : order) {
      const bool backwards = below(random, 6) == 0;
      layout.strides[axis] = backwards ? -size : size;
      if (backwards && extents[axis] > 0) origin_ += (extents[axis] - 1) * size;
      size *= std::max<std::int64_t>(extents[axis], 1) + (below(random, 6) == 0 ? 1 : 0);
    }
    memory_.resize(size);
    for (std::int64_t i = 0; i < size * (is_complex(type) ? 2 : 1); ++i) {
      const int value = below(random, 5) - 2;
      if (real_type(type) == Type::kFloat32) {
        reinterpret_cast<float*>(memory_.data())[i] = static_cast<float>(value);
      } else {
        reinterpret_cast<double*>(memory_.data())[i] = value;
      }
    }
  }

  tensor::View view() {
    return {reinterpret_cast<char*>(memory_.data()) + origin_ * element_bytes(layout.type), layout};
  }

  // `index` is by mode. Axes of extent 1 are broadcast.
  Scalar at(const Extents& index) const {
    std::int64_t offset = origin_;
    for (std::size_t axis = 0; axis < modes.size(); ++axis) {
      if (layout.extents[axis] != 1) offset += index[modes[axis]] * layout.strides[axis];
    }
    const auto part = [&](std::int64_t i) {
      return real_type(layout.type) == Type::kFloat32
                 ? reinterpret_cast<const float*>(memory_.data())[i]
                 : reinterpret_cast<const double*>(memory_.data())[i];
    };
    return is_complex(layout.type) ? Scalar(part(2 * offset), part(2 * offset + 1)) : part(offset);
  }

  Modes modes;
  tensor::Layout layout;

 private:
  std::vector<Scalar> memory_;
  std::int64_t origin_ = 0;
};

}  // namespace qstride::test
