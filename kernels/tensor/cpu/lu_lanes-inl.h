// Eliminates small matrices side by side, one in each lane of a vector.
#if defined(QSTRIDE_LU_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QSTRIDE_LU_LANES_INL_H
#undef QSTRIDE_LU_LANES_INL_H
#else
#define QSTRIDE_LU_LANES_INL_H
#endif

#include <array>
#include <utility>

#include "kernels/tensor/cpu/lu_vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qstride::kernels::tensor::lu::HWY_NAMESPACE {

// An entry of job.matrix is a vector of real parts, then one of imaginary parts.
template <class T>
void eliminate_by_lanes(const Elimination<T>& job) {
  using V = Vector<T>;
  using Real = RealOf<T>;
  constexpr typename V::Tag kTag;
  constexpr int kLanes = V::kLanes;
  constexpr int kEntry = kComplex<T> ? 2 * kLanes : kLanes;
  const int order = job.order;
  const Planes<T> matrix{job.matrix.data, job.matrix.row, kEntry, kLanes};

  for (int k = 0; k < order; ++k) {
    auto largest = V::load(matrix.at(k, k), kLanes).size();
    auto where = hn::Set(kTag, static_cast<Real>(k));
    for (int i = k + 1; i < order; ++i) {
      const auto size = V::load(matrix.at(i, k), kLanes).size();
      where = hn::IfThenElse(hn::Gt(size, largest), hn::Set(kTag, static_cast<Real>(i)), where);
      largest = hn::Max(size, largest);
    }
    std::array<Real, kLanes> picked;
    hn::StoreU(where, kTag, picked.data());

    const int first = job.inverts ? 0 : k;
    Real* const pivot_row = matrix.at(k, 0);
    std::array<Real, kLanes> scales;
    std::array<Real, kEntry> reciprocals;
    for (int lane = 0; lane < kLanes; ++lane) {
      const int from = static_cast<int>(picked[lane]);
      const Planes<T> own{matrix.data + lane, matrix.row, kEntry, kLanes};
      const T pivot = own.get(from, k);
      const Scaled<T> scaled(pivot);
      scales[lane] = scaled.scale;
      Planes<T>{reciprocals.data(), 0, 1, kLanes}.set(0, lane, scaled.unit_reciprocal());
      job.determinants[lane].multiply(scaled);
      job.determinants[lane].negate_if(from != k);
      job.pivots[k * kLanes + lane] = pivot;
      std::swap(job.rows[k * kLanes + lane], job.rows[from * kLanes + lane]);
      Real* const other = matrix.at(from, 0);
      for (int x = first * kEntry + lane; x < order * kEntry; x += kLanes) {
        std::swap(pivot_row[x], other[x]);
      }
    }

    const V pivot = V::load(matrix.at(k, k), kLanes);
    const V reciprocal = V::load(reciprocals.data(), kLanes);
    const auto scale = hn::LoadU(kTag, scales.data());
    const int begin = job.inverts ? 0 : k + 1;
    for (int i = begin; i < order; ++i) {
      if (i == k) continue;
      Real* const row = matrix.at(i, 0);
      const V multiplier = V::load(row + k * kEntry, kLanes).multiplier(pivot, scale, reciprocal);
#pragma GCC unroll 2
      for (int x = begin * kEntry; x < order * kEntry; x += kEntry) {
        V::load(row + x, kLanes)
            .plus_product(multiplier, V::load(pivot_row + x, kLanes))
            .store(row + x, kLanes);
      }
      multiplier.store(row + k * kEntry, kLanes);
    }
    V::all(T{}).store(matrix.at(k, k), kLanes);
  }
}

}  // namespace qstride::kernels::tensor::lu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
