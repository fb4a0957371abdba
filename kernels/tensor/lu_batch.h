// An LuCall with its type applied, as plain data that a GPU's kernel can take by value.
//
// All of the engine's own LU kernels eliminate alike. Step k picks a pivot in column k, and adds
// -l times the pivot's row to each row that is still to be picked. For an inverse it does so to the
// rows picked earlier too (Gauss-Jordan), and leaves -l in column k, with 0 in the pivot's row. If
// W is what remains, and step k picked the pivot p(k) in row r(k), then
//
//   inverse[k][r(j)] = (W[r(k)][j] + (k == j)) / p(k).
//
// After some steps on a panel of columns alone, the panel is the matrix T that brings the other
// columns up to date: W += T (the rows picked, as they were).
//
// l is taken as exactly 1 where an entry equals the pivot, so that equal rows cancel exactly.
#pragma once

#include <cstdint>

#include "kernels/tensor/jobs.h"
#include "kernels/tensor/lu_numbers.h"

namespace qstride::kernels::tensor::lu {

template <class T>
struct Batch {
  using Real = RealOf<T>;

  explicit Batch(const LuCall& call)
      : matrices(static_cast<const T*>(call.matrices)),
        sign(static_cast<T*>(call.sign)),
        log_abs(static_cast<Real*>(call.log_abs)),
        inverse(static_cast<T*>(call.inverse)),
        condition(static_cast<Real*>(call.condition)),
        row_stride(call.row_stride),
        column_stride(call.column_stride),
        count(volume(call.batch)),
        order(static_cast<int>(call.order)),
        inverts(inverse != nullptr || condition != nullptr) {
    for (const Axis& axis : call.batch) {
      steps[axes++] = {axis.extent, order == 0 ? 0 : axis.strides[kA]};
    }
  }

  QSTRIDE_ANYWHERE const T* matrix(std::int64_t index) const {
    std::int64_t offset = 0;
    for (int axis = axes - 1; axis > 0; --axis) {
      const std::int64_t rest = index / steps[axis].extent;
      offset += (index - rest * steps[axis].extent) * steps[axis].stride;
      index = rest;
    }
    return matrices + offset + index * steps[0].stride;
  }

  // Writes all of a matrix's results but its inverse.
  QSTRIDE_ANYWHERE void report(std::int64_t index, const Determinant<T>& determinant, Real norm,
                               Real inverse_norm) const {
    T phase = not_a_number<T>();
    Real logarithm = not_a_number<Real>();
    Real ratio = logarithm;
    if (determinant.regular()) {
      Real size;
      if constexpr (kComplex<T>) {
        size = std::sqrt(squared(determinant.unit));
        phase = {determinant.unit.re / size, determinant.unit.im / size};
      } else {
        size = std::fabs(determinant.unit);
        phase = std::copysign(Real{1}, determinant.unit);
      }
      // Just below 1, the two terms would otherwise cancel.
      const bool halved = determinant.exponent < 0;
      logarithm = std::log(halved ? size / 2 : size) +
                  static_cast<Real>(determinant.exponent + halved) * std::numbers::ln2_v<Real>;
      ratio = order == 0 ? 1 : norm * inverse_norm;
    } else if (determinant.finite()) {
      phase = T{};
      logarithm = -kInfinity<Real>;
      ratio = kInfinity<Real>;
    }
    sign[index] = phase;
    log_abs[index] = logarithm;
    if (condition != nullptr) condition[index] = ratio;
  }

  struct Step {
    std::int64_t extent;
    std::int64_t stride;
  };

  const T* matrices;
  T* sign;
  Real* log_abs;
  T* inverse;
  Real* condition;
  std::int64_t row_stride;
  std::int64_t column_stride;
  std::int64_t count;
  int order;
  bool inverts;
  int axes = 0;
  Step steps[qstride::tensor::kMaxModes]{};
};

// Calls `work` with the call's Batch.
template <class Work>
void with_batch(const LuCall& call, const Work& work) {
  switch (call.type) {
    case Type::kFloat32:
      return work(Batch<float>(call));
    case Type::kFloat64:
      return work(Batch<double>(call));
    case Type::kComplex64:
      return work(Batch<Complex<float>>(call));
    default:
      return work(Batch<Complex<double>>(call));
  }
}

}  // namespace qstride::kernels::tensor::lu
