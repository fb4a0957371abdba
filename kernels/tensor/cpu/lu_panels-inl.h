// Eliminates one matrix a panel of columns at a time, so that most of the work is a matrix product.
#if defined(QSTRIDE_LU_PANELS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QSTRIDE_LU_PANELS_INL_H
#undef QSTRIDE_LU_PANELS_INL_H
#else
#define QSTRIDE_LU_PANELS_INL_H
#endif

#include <algorithm>
#include <utility>

#include "kernels/tensor/cpu/lu_vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qstride::kernels::tensor::lu::HWY_NAMESPACE {

// The row from `first` on with the largest entry, or `first` if NaN hides it.
template <class T>
int find_pivot(const RealOf<T>* column, std::int64_t imaginary, int first, int order) {
  using V = Vector<T>;
  constexpr typename V::Tag kTag;
  auto largest = hn::Zero(kTag);
  for (int i = first; i < order; i += V::kLanes) {
    largest = hn::Max(largest, V::load(column + i, imaginary).size());
  }
  largest = hn::MaxOfLanes(kTag, largest);
  for (int i = first; i < order; i += V::kLanes) {
    const int lane =
        hn::FindFirstTrue(kTag, hn::Eq(V::load(column + i, imaginary).size(), largest));
    if (lane >= 0) return std::min(i + lane, order - 1);
  }
  return first;
}

// Takes the steps from `start` on in `columns`, and swaps the matrix's rows to match.
template <class T>
void eliminate_panel(const Elimination<T>& job, const Planes<T> columns, int start, int width) {
  using V = Vector<T>;
  constexpr typename V::Tag kTag;
  const int order = job.order;
  const int top = job.inverts ? 0 : start;
  const std::int64_t imaginary = columns.imaginary;
  for (int step = 0; step < width; ++step) {
    const int k = start + step;
    RealOf<T>* const column = columns.at(0, step);
    const int from = find_pivot<T>(column, imaginary, k, order);
    if (from != k) {
      for (int j = 0; j < width; ++j) {
        const T entry = columns.get(k, j);
        columns.set(k, j, columns.get(from, j));
        columns.set(from, j, entry);
      }
      const Planes<T> matrix = job.matrix;
      RealOf<T>* const upper = matrix.at(k, 0);
      RealOf<T>* const lower = matrix.at(from, 0);
      for (int j = top; j < order; j += V::kLanes) {
        const V entries = V::load(upper + j, matrix.imaginary);
        V::load(lower + j, matrix.imaginary).store(upper + j, matrix.imaginary);
        entries.store(lower + j, matrix.imaginary);
      }
      std::swap(job.rows[k], job.rows[from]);
    }
    const T pivot = job.pivots[k] = columns.get(k, step);
    const Scaled<T> scaled(pivot);
    job.determinants->multiply(scaled);
    job.determinants->negate_if(from != k);

    const V reciprocal = V::all(scaled.unit_reciprocal());
    for (int i = top; i < order; i += V::kLanes) {
      V::load(column + i, imaginary)
          .multiplier(V::all(pivot), hn::Set(kTag, scaled.scale), reciprocal)
          .store(column + i, imaginary);
    }
    columns.set(k, step, T{});
    // After the last panel of a determinant no product follows, and so no T is needed.
    for (int j = job.inverts || start + width < order ? 0 : step; j < width; ++j) {
      if (j == step) continue;
      const V entry = V::all(columns.get(k, j));
      RealOf<T>* const other = columns.at(0, j);
#pragma GCC unroll 2
      for (int i = top; i < order; i += V::kLanes) {
        V::load(other + i, imaginary)
            .plus_product(V::load(column + i, imaginary), entry)
            .store(other + i, imaginary);
      }
    }
  }
}

// Adds the product of the panel and the picked rows to one tile's rows, from column `left` on.
template <class T>
void update_rows(const Elimination<T>& job, const Panel<T>& panel, int width, int row, int left) {
  using V = Vector<T>;
  constexpr int kEntry = kComplex<T> ? 2 * V::kLanes : V::kLanes;
  const Planes<T> matrix{job.matrix.at(row, 0), job.matrix.row, 1, job.matrix.imaginary};
  const RealOf<T>* picked = panel.picked;
  for (int j = left; j < job.order; j += kTileVectors * V::kLanes) {
    V sums[kTileRows<T>][kTileVectors];
#pragma GCC unroll 8
    for (int i = 0; i < kTileRows<T>; ++i) {
      sums[i][0] = V::load(matrix.at(i, j), matrix.imaginary);
      sums[i][1] = V::load(matrix.at(i, j + V::kLanes), matrix.imaginary);
    }
    Planes<T> column{panel.columns.at(row, 0), 1, 0, panel.columns.imaginary};
    for (int step = 0; step < width; ++step) {
      const V first = V::load(picked, V::kLanes);
      const V second = V::load(picked + kEntry, V::kLanes);
#pragma GCC unroll 8
      for (int i = 0; i < kTileRows<T>; ++i) {
        const V multiplier = V::all(column.get(i, 0));
        sums[i][0] = sums[i][0].plus_product(multiplier, first);
        sums[i][1] = sums[i][1].plus_product(multiplier, second);
      }
      picked += kTileVectors * kEntry;
      column.data += panel.columns.column;
    }
#pragma GCC unroll 8
    for (int i = 0; i < kTileRows<T>; ++i) {
      sums[i][0].store(matrix.at(i, j), matrix.imaginary);
      sums[i][1].store(matrix.at(i, j + V::kLanes), matrix.imaginary);
    }
  }
}

template <class T>
void eliminate_by_panels(const Elimination<T>& job, const Panel<T>& panel,
                         kernels::cpu::Team& team) {
  using V = Vector<T>;
  constexpr int kEntry = kComplex<T> ? 2 * V::kLanes : V::kLanes;
  const int order = job.order;
  const Planes<T> matrix{job.matrix.data, job.matrix.row, 1, job.matrix.imaginary};
  const Planes<T> columns{panel.columns.data, 1, panel.columns.column, panel.columns.imaginary};
  for (int start = 0; start < order; start += panel.width) {
    const int width = std::min(panel.width, order - start);
    for (int i = job.inverts ? 0 : start; i < order + V::kLanes; ++i) {
      for (int j = 0; j < width; ++j) columns.set(i, j, i < order ? matrix.get(i, start + j) : T{});
    }
    eliminate_panel(job, columns, start, width);

    const int corner = job.inverts ? 0 : start + width;
    if (corner == order) break;
    RealOf<T>* picked = panel.picked;
    for (int j = corner; j < order; j += kTileVectors * V::kLanes) {
      for (int k = start; k < start + width; ++k) {
        for (int vector = 0; vector < kTileVectors; ++vector, picked += kEntry) {
          V::load(matrix.at(k, j + vector * V::kLanes), matrix.imaginary).store(picked, V::kLanes);
        }
      }
    }
    const auto update = [&](Index first, Index last) {
      for (Index tile = first; tile < last; ++tile) {
        const int row = corner + static_cast<int>(tile) * kTileRows<T>;
        update_rows(job, panel, width, row, corner);
        for (int i = row; job.inverts && i < std::min(order, row + kTileRows<T>); ++i) {
          for (int j = 0; j < width; ++j) matrix.set(i, start + j, columns.get(i, j));
        }
      }
    };
    const int rest = order - corner;
    team.split((rest + kTileRows<T> - 1) / kTileRows<T>, Index{sizeof(T)} * rest * kTileRows<T>,
               std::cref(update));
  }
}

}  // namespace qstride::kernels::tensor::lu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
