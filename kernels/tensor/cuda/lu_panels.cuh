// Matrices of middling order, a block of threads to each. A thread is by turns a row of a panel,
// which it eliminates in registers, and a column of the rest, which it updates in work space.
#pragma once

#include <cuda_pipeline.h>

#include <algorithm>

#include "kernels/tensor/cuda/device.cuh"
#include "kernels/tensor/cuda/gpu.h"
#include "kernels/tensor/cuda/lu_row.cuh"

namespace qstride::kernels::tensor::lu {

// A panel is as wide as the registers of so many threads allow.
template <class T, int kThreads>
struct Shape {
  static constexpr int kWidth = std::min<int>(32, (kThreads > 512 ? 128 : 256) / sizeof(T));
  static constexpr int kPitch = kWidth + Pack<T>::kSize;

  // A row of the panel for each thread, its pivot, and two numbers.
  static constexpr std::size_t shared_bytes(int threads) {
    return threads * ((kPitch + 1) * sizeof(T) + 2 * sizeof(int));
  }
};

constexpr int threads_for(std::int64_t order) { return static_cast<int>((order + 31) / 32 * 32); }

// Rows of work space start on a sector of memory.
constexpr int pitch_for(int order) { return (order + 7) / 8 * 8; }

// The matrix as it stands: the input at first, and then the work space.
template <class T>
struct Source {
  const T* data;
  std::int64_t row_stride;
  std::int64_t column_stride;
};

// One column of W += T (the rows picked), on the rows listed from `first` on. Without `from`, the
// column counts as zero.
template <int kRows, class T, class Picked>
__device__ __forceinline__ void update_column(const T* from, std::int64_t from_stride, T* to,
                                              int to_stride, Picked& picked, const T* panel,
                                              const int* rows, int first, int order) {
  constexpr int kPack = Pack<T>::kSize;
  T ahead[kRows];
  const auto fetch = [&](int start) {
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
      ahead[i] = from != nullptr && start + i < order ? from[rows[start + i] * from_stride] : T{};
    }
  };
  fetch(first);
#pragma unroll 1
  for (int start = first; start < order; start += kRows) {
    T sums[kRows];
#pragma unroll
    for (int i = 0; i < kRows; ++i) sums[i] = ahead[i];
    fetch(start + kRows);
    const Pack<T>* const lines =
        reinterpret_cast<const Pack<T>*>(panel) + start * (Picked::kPacks + 1);
#pragma unroll
    for (int pack = 0; pack < Picked::kPacks; ++pack) {
#pragma unroll
      for (int i = 0; i < kRows; ++i) {
        const Pack<T> multipliers = lines[i * (Picked::kPacks + 1) + pack];
#pragma unroll
        for (int j = 0; j < kPack; ++j) {
          sums[i] = plus_product(sums[i], multipliers.entries[j], picked[pack * kPack + j]);
        }
      }
    }
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
      if (start + i < order) to[rows[start + i] * to_stride] = sums[i];
    }
  }
}

template <class T, int kThreads>
__global__ void __launch_bounds__(kThreads)
    by_panels(const __grid_constant__ Batch<T> batch, T* work_space) {
  using Real = RealOf<T>;
  constexpr int kWidth = Shape<T, kThreads>::kWidth;
  constexpr int kPitch = Shape<T, kThreads>::kPitch;
  constexpr int kRowsAtOnce = std::min<int>(4, (kThreads > 512 ? 16 : 32) / sizeof(T));
  extern __shared__ __align__(16) std::byte shared[];
  T* const panel = reinterpret_cast<T*>(shared);
  T* const pivots = panel + blockDim.x * kPitch;
  int* const rows = reinterpret_cast<int*>(pivots + blockDim.x);  // Those picked, then the others.
  int* const bids = rows + blockDim.x;                            // By step.

  const int order = batch.order;
  const int pitch = pitch_for(order);
  const int thread = threadIdx.x;
  const bool within = thread < order;
  T* const work = work_space + std::int64_t{blockIdx.x} * order * pitch;

  for (std::int64_t index = blockIdx.x; index < batch.count; index += gridDim.x) {
    Source<T> source{batch.matrix(index), batch.row_stride, batch.column_stride};
    rows[thread] = thread;
    bids[thread] = -1;
    int passed = 0;
    __syncthreads();

    for (int start = 0; start < order; start += kWidth) {
      const int width = min(kWidth, order - start);
      const int top = batch.inverts ? 0 : start;
      const int j = thread % kWidth;
#pragma unroll 4
      for (int i = top + thread / kWidth; i < order; i += blockDim.x / kWidth) {
        if (j < width) {
          __pipeline_memcpy_async(
              panel + i * kPitch + j,
              source.data + rows[i] * source.row_stride + (start + j) * source.column_stride,
              sizeof(T));
        } else {
          panel[i * kPitch + j] = T{};
        }
      }
      __pipeline_commit();
      __pipeline_wait_prior(0);
      __syncthreads();

      Row<T, kWidth, kThreads> row;
      const bool active = within && thread >= top;
      const int own_row = rows[thread];
      row.load(panel + thread * kPitch);
      row.waiting = within && thread >= start;
#pragma unroll 1
      for (int k = start; k < start + width; ++k) {
        const int bid = greatest_of_lanes<32>(row.bid(thread));
        if (thread % 32 == 0) atomicMax(bids + k, bid);
        __syncthreads();
        const int winner = row.winner(bids[k]);
        if (thread == winner) row.store(panel + thread * kPitch);
        __syncthreads();
        if (!active) continue;
        const T* const line = panel + winner * kPitch;
        const T multiplier = row.begin_step(k, thread, winner, line[0]);
#pragma unroll
        for (int pack = 0; pack < row.kPacks; ++pack) {
          const Pack<T> entries = reinterpret_cast<const Pack<T>*>(line)[pack];
#pragma unroll
          for (int i = pack == 0; i < Pack<T>::kSize; ++i) {
            const int at = pack * Pack<T>::kSize + i;
            row[at - 1] = plus_product(row[at], multiplier, entries.entries[i]);
          }
        }
        row[kWidth - 1] = multiplier;
      }
      passed += row.passed;
      if (row.step >= 0) pivots[row.step] = row.pivot;
      const int left = batch.inverts ? 0 : start + width;
      if (left == order) break;
      __syncthreads();
      if (active) {
        const int place = row.step >= 0 ? row.step : thread + row.passed;
        rows[place] = own_row;
        row.store(panel + place * kPitch);
      }
      __syncthreads();

      // Step k's column of T has come to rest at entry k - base. The panel's own columns become T
      // as the product of T and a unit vector.
      if (within && thread >= left) {
        const int base = start + width - kWidth;
        const bool in_panel = thread >= start && thread < start + width;
        const T* const from = in_panel ? nullptr : source.data + thread * source.column_stride;
#pragma unroll
        for (int i = 0; i < kWidth; ++i) {
          row[i] = from != nullptr && base + i >= start
                       ? from[rows[base + i] * source.row_stride]
                       : from_parts<T>(base + i == thread && in_panel ? 1 : 0, 0);
        }
        update_column<kRowsAtOnce>(from, source.row_stride, work + thread, pitch, row, panel, rows,
                                   left, order);
      }
      source = {work, pitch, 1};
      __syncthreads();
    }

    // Each warp forms the whole product.
    const bool odd = __syncthreads_count(passed & 1) & 1;
    Determinant<T> determinant;
    for (int k = thread % 32; k < order; k += 32) determinant.multiply(Scaled<T>(pivots[k]));
    determinant = product_of_lanes<32>(determinant);
    determinant.negate_if(odd);

    Real norms[2]{};
    if (batch.inverts) {
      int* const steps = bids;  // By row.
      T* const reciprocals = panel;
      Real* const scales = reinterpret_cast<Real*>(panel + blockDim.x);
      Real* const sums = scales + blockDim.x;
      if (within) {
        const Scaled<T> pivot(pivots[thread]);
        steps[rows[thread]] = thread;
        reciprocals[thread] = determinant.regular() ? pivot.unit_reciprocal() : not_a_number<T>();
        scales[thread] = pivot.scale;
      }
      __syncthreads();
      if (within) {
        const int step = steps[thread];
        const T* const column = batch.matrix(index) + thread * batch.column_stride;
        constexpr int kAhead = 64 / sizeof(T);
        for (int start = 0; start < order; start += kAhead) {
          T entries[kAhead];
#pragma unroll
          for (int i = 0; i < kAhead; ++i)
            entries[i] = work[rows[min(start + i, order - 1)] * pitch + step];
#pragma unroll
          for (int i = 0; i < kAhead; ++i) {
            const int k = start + i;
            if (k >= order) break;
            const T entry =
                scales[k] * ((entries[i] + from_parts<T>(k == step, 0)) * reciprocals[k]);
            if (batch.inverse != nullptr)
              batch.inverse[(index * order + k) * order + thread] = entry;
            if (batch.condition != nullptr) norms[1] += modulus(entry);
          }
        }
        if (batch.condition != nullptr) {
#pragma unroll 4
          for (int i = 0; i < order; ++i) norms[0] += modulus(column[i * batch.row_stride]);
        }
      }
      if (batch.condition != nullptr) {
#pragma unroll
        for (int which = 0; which < 2; ++which) {
          const Real of_warp = widest_of_lanes<32>(norms[which]);
          if (thread % 32 == 0) sums[32 * which + thread / 32] = of_warp;
          __syncthreads();
          norms[which] = widest_of_lanes<32>(sums[32 * which + thread % 32 % (blockDim.x / 32)]);
        }
      }
    }
    if (thread == 0) batch.report(index, determinant, norms[0], norms[1]);
    __syncthreads();
  }
}

template <class T>
std::size_t shared_bytes(int threads) {
  return threads > 512 ? Shape<T, 1024>::shared_bytes(threads)
                       : Shape<T, 512>::shared_bytes(threads);
}

template <class T>
void factor_by_panels(const Batch<T>& batch, int device, cudaStream_t stream) {
  const cuda::Device& card = cuda::describe(device);
  const int threads = threads_for(batch.order);
  const auto kernel = threads > 512 ? by_panels<T, 1024> : by_panels<T, 512>;
  const std::size_t bytes = shared_bytes<T>(threads);
  cuda::check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                   static_cast<int>(card.shared_bytes)),
              "loading a kernel");
  int resident = 0;
  cuda::check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, threads, bytes),
              "loading a kernel");
  const std::int64_t blocks = std::min<std::int64_t>(batch.count, resident * card.multiprocessors);
  const auto work =
      cuda::scratch(sizeof(T) * blocks * batch.order * pitch_for(batch.order), device, stream);
  kernel<<<blocks, threads, bytes, stream>>>(batch, static_cast<T*>(work.get()));
  cuda::check(cudaGetLastError(), "factoring matrices");
}

template <class T>
bool fits_a_block(const Batch<T>& batch, const cuda::Device& card) {
  return batch.order <= 1024 && shared_bytes<T>(threads_for(batch.order)) <= card.shared_bytes;
}

}  // namespace qstride::kernels::tensor::lu
