// What the tensor API asks of a device: nests of loops over strided memory. They are plain data and
// name no mode.
//
// A job has been validated. Its axes have extents of 2 and up, in no particular order, and
// neighbours that can be merged have been. Operands A, B and C are read, and D is written. No two
// elements of D coincide, and D overlaps an input only where that is D element for element.
#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "kernels/tensor/types.h"

namespace qstride::kernels::tensor {

using qstride::tensor::Binary;
using qstride::tensor::Execution;
using qstride::tensor::Semiring;
using qstride::tensor::Type;
using qstride::tensor::Unary;

enum Operand : int { kA, kB, kC, kD };

// Strides count elements. They may be negative, and are zero for an operand that lacks the axis.
struct Axis {
  std::int64_t extent = 1;
  std::array<std::int64_t, 4> strides{};  // By Operand.
};

using Axes = std::vector<Axis>;

inline std::int64_t volume(std::span<const Axis> axes) {
  std::int64_t result = 1;
  for (const Axis& axis : axes) result *= axis.extent;
  return result;
}

constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

// The type in which numbers of this one are computed.
constexpr Type working_type(Type type) { return promote(type, Type::kFloat32); }

struct Input {
  Type type = Type::kFloat64;
  Unary op = Unary::kIdentity;
};

// D = (scales[A] op(A) joins[0] scales[B] op(B)) joins[1] scales[C] op(C), for one to three inputs.
//
// The arithmetic is double if an input or D is, and float otherwise. D is complex if any op's
// result or any scale is. A scale of 1 is not applied, and a real one is applied as a real number.
struct MapJob {
  Axes axes;
  std::vector<Input> inputs;
  std::array<Binary, 2> joins{};
  Type output = Type::kFloat64;
};

// D = scales[A] (the `fold` of op(A) over the folded axes) + scales[C] C.
//
// D has the type of op's result; C, if there is one, has D's type and D's strides. Half precision
// is folded in float32.
struct ReduceJob {
  Axes kept;
  Axes folded;
  Input input;
  Binary fold = Binary::kSum;
};

// D = scales[A] (the sum over k of op(A) op(B)) + scales[C] C, in the semiring's own addition and
// multiplication.
//
// All have one type; C, if there is one, has D's strides. B lacks the axes of m, A those of n, and
// D those of k.
struct ContractJob {
  Axes batch;
  Axes m;
  Axes n;
  Axes k;
  Type type = Type::kFloat64;
  std::array<bool, 2> conjugate{};  // By Operand.
  Semiring semiring = Semiring::kPlusTimes;
};

// The same product with A and B exchanged.
inline ContractJob mirrored(ContractJob job) {
  std::swap(job.m, job.n);
  std::swap(job.conjugate[kA], job.conjugate[kB]);
  for (Axes* axes : {&job.batch, &job.m, &job.n, &job.k}) {
    for (Axis& axis : *axes) std::swap(axis.strides[kA], axis.strides[kB]);
  }
  return job;
}

// The data of one run of a job. Each pointer is that of element (0, 0, ...) and is a multiple of
// the size of an element. An absent operand is null.
struct Call {
  std::array<const void*, 3> inputs{};  // By Operand.
  void* output = nullptr;
  std::array<std::complex<double>, 3> scales{1.0, 1.0, 1.0};
  Execution execution;
};

// A job that is ready to run, any number of times and from any thread. Its results depend on
// neither the thread count nor the run.
using Kernel = std::function<void(const Call&)>;

// LU with partial pivoting of each square matrix of a batch, in float32 or wider. The outputs are
// dense, and count the matrices with the last of the batch's axes running fastest.
struct LuCall {
  Type type = Type::kFloat64;
  std::int64_t order = 1;  // With 0, `matrices` is not read.
  Axes batch;              // In order, with strides[kA].
  std::int64_t row_stride = 0;
  std::int64_t column_stride = 0;
  const void* matrices = nullptr;
  void* sign = nullptr;       // Of the matrices' type.
  void* log_abs = nullptr;    // Of its real type.
  void* inverse = nullptr;    // Row by row. Null unless wanted.
  void* condition = nullptr;  // In the 1-norm, of the real type. Null unless wanted.
  Execution execution;
};

}  // namespace qstride::kernels::tensor
