// Operands with random layouts and values, and the element-by-element walk of the references.
#pragma once

#include <complex>
#include <cstddef>
#include <functional>
#include <random>
#include <vector>

#include "kernels/tensor/cpu/routines.h"

namespace qstride::kernels::tensor::cpu::test {

using Random = std::mt19937_64;
using Number = std::complex<double>;

inline int below(Random& random, int limit) { return static_cast<int>(random() % limit); }

// Up to `most_axes` axes, with a volume of at most `most`. Sometimes all extents are 2.
Axes random_axes(Random& random, int most_axes, std::int64_t most);

// Gives the operand strides on these axes, in a random order. A few are spaced out or negative, and
// an input's may be zero.
void random_layout(Random& random, Operand operand, const std::vector<Axes*>& groups);

Axes joined(const std::vector<Axes>& groups);

void walk(const Axes& axes, const std::function<void(const Position&)>& visit, Position start = {});

// Memory that just holds an operand. It starts with multiples of 1/8 from -1 to 1, whose sums and
// products are exact in every type.
class Array {
 public:
  Array(Random& random, Type type, const Axes& axes, Operand operand);

  void* data() { return bytes_.data() + origin_ * element_bytes(type_); }
  Number get(Offset offset) const;
  void set(Offset offset, Number value);

  // Whether all of the memory agrees, gaps included, within a multiple of the type's precision.
  bool near(const Array& expected, double roundings) const;

 private:
  Type type_;
  Offset origin_ = 0;
  Offset size_ = 1;
  std::vector<std::byte> bytes_;
};

}  // namespace qstride::kernels::tensor::cpu::test
