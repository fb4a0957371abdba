// Matrices of middling order, a block of threads to each. A thread is by turns a row of a panel,
// which it eliminates in registers, and a column of the rest, which it updates in work space.
#pragma once

#include <cuda_pipeline.h>

#include <algorithm>

#include "kernels/tensor/cuda/device.cuh"
#include "kernels/tensor/cuda/gpu.h"
#include "kernels/tensor/cuda/lu/row.cuh"

namespace qstride::kernels::tensor::lu {

// A block's work on one matrix, of an order up to kThreads.
template <class T, int kThreads>
class Block {
 public:
  using Real = RealOf<T>;

  // A panel is as wide as the registers of so many threads allow.
  static constexpr int kWidth = std::min<int>(32, (kThreads > 512 ? 128 : 256) / sizeof(T));
  static constexpr int kPack = Pack<T>::kSize;
  static constexpr int kPitch = kWidth + kPack;
  static constexpr std::size_t kSharedPerThread = (kPitch + 1) * sizeof(T) + 2 * sizeof(int);

  // Rows of work space start on a sector of memory.
  static constexpr int work_pitch(int order) { return (order + 7) / 8 * 8; }

  __device__ Block(const Batch<T>& batch, std::int64_t index, T* work_space, std::byte* shared)
      : batch_(batch),
        index_(index),
        order_(batch.order),
        thread_(threadIdx.x),
        work_(work_space + std::int64_t{blockIdx.x} * order_ * work_pitch(order_)),
        source_(batch.matrix(index)),
        row_stride_(batch.row_stride),
        column_stride_(batch.column_stride),
        panel_(reinterpret_cast<T*>(shared)),
        pivots_(panel_ + blockDim.x * kPitch),
        rows_(reinterpret_cast<int*>(pivots_ + blockDim.x)),
        bids_(rows_ + blockDim.x) {}

  __device__ __forceinline__ void factor() {
    rows_[thread_] = thread_;
    bids_[thread_] = -1;
    int passed = 0;
    for (int start = 0; start < order_; start += kWidth) {
      const int end = min(start + kWidth, order_);
      __syncthreads();
      fetch_panel(start, end);
      __syncthreads();
      passed += eliminate_panel(start, end);
      __syncthreads();
      const int corner = batch_.inverts ? 0 : end;
      if (thread_ >= corner && thread_ < order_) update_column(start, end, corner);
      source_ = work_;
      row_stride_ = work_pitch(order_);
      column_stride_ = 1;
    }

    // Each warp forms the whole product.
    Determinant<T> determinant;
    for (int k = thread_ % 32; k < order_; k += 32) determinant.multiply(Scaled<T>(pivots_[k]));
    determinant = product_of_lanes<32>(determinant);
    determinant.negate_if(__syncthreads_count(passed & 1) & 1);

    Real norm = 0;
    Real inverse_norm = batch_.inverts ? write_inverse(determinant.regular()) : 0;
    if (batch_.condition != nullptr) {
      const T* const column =
          batch_.matrix(index_) + min(thread_, order_ - 1) * batch_.column_stride;
#pragma unroll 4
      for (int i = 0; i < order_; ++i) norm += modulus(column[i * batch_.row_stride]);
      norm = widest_of_block(norm);
      inverse_norm = widest_of_block(inverse_norm);
    }
    if (thread_ == 0) batch_.report(index_, determinant, norm, inverse_norm);
    __syncthreads();
  }

 private:
  using PanelRow = Row<T, kWidth, kThreads>;

  // Entry j of a line of the panel, in the order of `rows_`, is column start + j.
  __device__ __forceinline__ void fetch_panel(int start, int end) {
    const int j = thread_ % kWidth;
    const T* const column = source_ + (start + j) * column_stride_;
#pragma unroll 4
    for (int i = (batch_.inverts ? 0 : start) + thread_ / kWidth; i < order_;
         i += blockDim.x / kWidth) {
      if (start + j < end) {
        __pipeline_memcpy_async(panel_ + i * kPitch + j, column + rows_[i] * row_stride_,
                                sizeof(T));
      } else {
        panel_[i * kPitch + j] = T{};
      }
    }
    __pipeline_commit();
    __pipeline_wait_prior(0);
  }

  // Leaves T in the panel, with step k's column at entry kWidth - end + k, and moves the rows that
  // it picked ahead of those that wait. Returns Row::passed.
  __device__ __forceinline__ int eliminate_panel(int start, int end) {
    const bool active = thread_ < order_ && (batch_.inverts || thread_ >= start);
    const int own = rows_[thread_];
    PanelRow row;
    row.load(panel_ + thread_ * kPitch);
    row.waiting = thread_ < order_ && thread_ >= start;
#pragma unroll 1
    for (int k = start; k < end; ++k) {
      const int bid = greatest_of_lanes<32>(row.bid(thread_));
      if (thread_ % 32 == 0) atomicMax(bids_ + k, bid);
      __syncthreads();
      const int winner = row.winner(bids_[k]);
      if (thread_ == winner) row.store(panel_ + thread_ * kPitch);
      __syncthreads();
      if (!active) continue;
      const T* const picked = panel_ + winner * kPitch;
      const T multiplier = row.begin_step(k, thread_, winner, picked[0]);
#pragma unroll
      for (int j = 0; j < kWidth; j += kPack) {
        const Pack<T> pack = *reinterpret_cast<const Pack<T>*>(picked + j);
#pragma unroll
        for (int p = j == 0; p < kPack; ++p) {
          row[j + p - 1] = plus_product(row[j + p], multiplier, pack.entries[p]);
        }
      }
      row[kWidth - 1] = multiplier;
    }
    if (row.step >= 0) pivots_[row.step] = row.pivot;
    __syncthreads();
    if (active && (batch_.inverts || end < order_)) {
      const int place = row.step >= 0 ? row.step : thread_ + row.passed;
      rows_[place] = own;
      row.store(panel_ + place * kPitch);
    }
    return row.passed;
  }

  // W += T (the rows picked), from place `first` down. The panel's own columns become T, as the
  // product of T and a unit vector.
  __device__ __forceinline__ void update_column(int start, int end, int first) {
    constexpr int kRows = std::min<int>(4, (kThreads > 512 ? 16 : 32) / sizeof(T));
    const bool in_panel = thread_ >= start && thread_ < end;
    const T* const from = source_ + thread_ * column_stride_;
    PanelRow picked;
#pragma unroll
    for (int j = 0; j < kWidth; ++j) {
      const int k = end - kWidth + j;
      picked[j] = !in_panel && k >= start ? from[rows_[k] * row_stride_]
                                          : from_parts<T>(in_panel && k == thread_, 0);
    }
    T ahead[kRows];
    const auto fetch = [&](int top) {
#pragma unroll
      for (int i = 0; i < kRows; ++i) {
        ahead[i] = !in_panel && top + i < order_ ? from[rows_[top + i] * row_stride_] : T{};
      }
    };
    fetch(first);
#pragma unroll 1
    for (int top = first; top < order_; top += kRows) {
      T sums[kRows];
#pragma unroll
      for (int i = 0; i < kRows; ++i) sums[i] = ahead[i];
      fetch(top + kRows);
#pragma unroll
      for (int j = 0; j < kWidth; j += kPack) {
#pragma unroll
        for (int i = 0; i < kRows; ++i) {
          const Pack<T> pack = *reinterpret_cast<const Pack<T>*>(panel_ + (top + i) * kPitch + j);
#pragma unroll
          for (int p = 0; p < kPack; ++p)
            sums[i] = plus_product(sums[i], pack.entries[p], picked[j + p]);
        }
      }
#pragma unroll
      for (int i = 0; i < kRows; ++i) {
        if (top + i < order_) work_[rows_[top + i] * work_pitch(order_) + thread_] = sums[i];
      }
    }
  }

  // Returns the sum of the moduli in the thread's column, if a condition number is wanted.
  __device__ __forceinline__ Real write_inverse(bool regular) {
    int* const steps = bids_;  // By row.
    T* const reciprocals = panel_;
    Real* const scales = reinterpret_cast<Real*>(panel_ + blockDim.x);
    if (thread_ < order_) {
      const Scaled<T> pivot(pivots_[thread_]);
      steps[rows_[thread_]] = thread_;
      reciprocals[thread_] = regular ? pivot.unit_reciprocal() : not_a_number<T>();
      scales[thread_] = pivot.scale;
    }
    __syncthreads();
    constexpr int kAhead = 64 / sizeof(T);
    Real sum = 0;
    for (int top = 0; thread_ < order_ && top < order_; top += kAhead) {
      const int step = steps[thread_];
      T entries[kAhead];
#pragma unroll
      for (int i = 0; i < kAhead; ++i) {
        entries[i] = work_[rows_[min(top + i, order_ - 1)] * work_pitch(order_) + step];
      }
#pragma unroll
      for (int i = 0; i < kAhead; ++i) {
        const int k = top + i;
        if (k >= order_) break;
        const T entry = scales[k] * ((entries[i] + from_parts<T>(k == step, 0)) * reciprocals[k]);
        if (batch_.inverse != nullptr)
          batch_.inverse[(index_ * order_ + k) * order_ + thread_] = entry;
        if (batch_.condition != nullptr) sum += modulus(entry);
      }
    }
    return sum;
  }

  __device__ __forceinline__ Real widest_of_block(Real sum) {
    Real* const of_warps = reinterpret_cast<Real*>(panel_);
    sum = widest_of_lanes<32>(sum);
    __syncthreads();
    if (thread_ % 32 == 0) of_warps[thread_ / 32] = sum;
    __syncthreads();
    return widest_of_lanes<32>(of_warps[thread_ % 32 % (blockDim.x / 32)]);
  }

  const Batch<T>& batch_;
  std::int64_t index_;
  int order_;
  int thread_;
  T* work_;

  // The matrix as it stands: the input at first, and then the work space.
  const T* source_;
  std::int64_t row_stride_;
  std::int64_t column_stride_;

  // In shared memory, one for each thread.
  T* panel_;
  T* pivots_;  // By step.
  int* rows_;  // Those picked, by step, and then those that wait.
  int* bids_;  // By step.
};

template <class T, int kThreads>
__global__ void __launch_bounds__(kThreads)
    by_panels(const __grid_constant__ Batch<T> batch, T* work_space) {
  extern __shared__ __align__(16) std::byte lu_shared[];
  for (std::int64_t index = blockIdx.x; index < batch.count; index += gridDim.x) {
    Block<T, kThreads>(batch, index, work_space, lu_shared).factor();
  }
}

template <class T>
struct BlockLaunch {
  explicit BlockLaunch(const Batch<T>& batch)
      : threads((batch.order + 31) / 32 * 32),
        kernel(threads > 512 ? by_panels<T, 1024> : by_panels<T, 512>),
        shared_bytes(threads * (threads > 512 ? Block<T, 1024>::kSharedPerThread
                                              : Block<T, 512>::kSharedPerThread)) {}

  bool fits(const cuda::Device& card) const {
    return threads <= 1024 && shared_bytes <= card.shared_bytes;
  }

  int threads;
  void (*kernel)(Batch<T>, T*);
  std::size_t shared_bytes;
};

// Only the blocks that run at once have work space.
template <class T>
void factor_by_panels(const Batch<T>& batch, int device, cudaStream_t stream) {
  const cuda::Device& card = cuda::describe(device);
  const auto [threads, kernel, bytes] = BlockLaunch<T>(batch);
  cuda::check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                   static_cast<int>(card.shared_bytes)),
              "loading a kernel");
  int resident = 0;
  cuda::check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, threads, bytes),
              "loading a kernel");
  const std::int64_t blocks = std::min<std::int64_t>(batch.count, resident * card.multiprocessors);
  const std::size_t entries = batch.order * Block<T, 512>::work_pitch(batch.order);
  const auto work = cuda::scratch(sizeof(T) * blocks * entries, device, stream);
  kernel<<<blocks, threads, bytes, stream>>>(batch, static_cast<T*>(work.get()));
  cuda::check(cudaGetLastError(), "factoring matrices");
}

}  // namespace qstride::kernels::tensor::lu
