// The eigenvalues of a Hermitian matrix that fits the card's registers, a row to each warp.
// Householder's steps are those of kernels/cpu/tridiagonal.cpp. Every block works out each
// reflection for itself, so a step has one barrier of the grid. A warp then finds one eigenvalue of
// the tridiagonal matrix by counting those below 32 points at a time.
#include <cooperative_groups.h>

#include <cmath>

#include "kernels/cuda/amplitude.cuh"
#include "kernels/cuda/measures.h"
#include "kernels/cuda/pool.cuh"
#include "kernels/cuda/readout.cuh"

namespace qstride::kernels::cuda {
namespace {

constexpr int kLargestOrder = 1024;
constexpr int kRowsOfABlock = kReadoutThreads / kLanes;
constexpr int kOwnEntries = kLargestOrder / kReadoutThreads;  // Of a vector.
constexpr int kSearchRounds = 11;                             // 33^11 is above 2^55.

// Below these, squares and quotients would leave the range of a double.
constexpr double kLeastRowSquares = 1e-200;
constexpr double kTinyEntry = 1e-125;
constexpr double kLeastPivot = kTinyEntry * kTinyEntry;

struct Reduction {
  // The matrix still owes v w^H + w v^H for the last reflection, and u is the vector of the next.
  double2 v[kLargestOrder], w[kLargestOrder], u[kLargestOrder];
  double diagonal[kLargestOrder];
  double beside_squared[kLargestOrder];  // That left of the diagonal.
  double of_warps[2][kRowsOfABlock];
  double2 pivot;
};

// What the blocks tell each other in a step. Two take turns.
struct Exchange {
  double2 product[kLargestOrder];  // A u
  double2 last_row[kLargestOrder];
};

__device__ __forceinline__ double2 conjugate(double2 a) { return {a.x, -a.y}; }

__device__ __forceinline__ double block_sum(double value, double (&of_warps)[kRowsOfABlock]) {
  value = warp_sum(value);
  if (threadIdx.x % kLanes == 0) of_warps[threadIdx.x / kLanes] = value;
  __syncthreads();
  double sum = 0;
#pragma unroll
  for (const double part : of_warps) sum += part;
  return sum;
}

// Pays what a row owes in its first columns, and gives its entry of A u.
__device__ __forceinline__ void sweep_row(double2 (&entries)[kLargestOrder / kLanes], int row,
                                          int columns, const Reduction& own, Exchange& out) {
  const double2 v = own.v[row];
  const double2 w = own.w[row];
  double2 sums[kOwnEntries] = {};
#pragma unroll
  for (int first = 0; first < kLargestOrder / kLanes; first += kOwnEntries) {
    if (first * kLanes >= columns) break;
#pragma unroll
    for (int i = 0; i < kOwnEntries; ++i) {
      const int j = (first + i) * kLanes + threadIdx.x % kLanes;
      double2& entry = entries[first + i];
      add_product(entry, v, conjugate(own.w[j]));
      add_product(entry, w, conjugate(own.v[j]));
      add_product(sums[i], entry, own.u[j]);
      if (row == columns - 1) out.last_row[j] = entry;
    }
  }
  double2 sum{};
#pragma unroll
  for (const double2 part : sums) sum = {sum.x + part.x, sum.y + part.y};
  sum = {warp_sum(sum.x), warp_sum(sum.y)};
  if (threadIdx.x % kLanes == 0) out.product[row] = sum;
}

// Finishes the last reflection, and finds the one that takes off row m. The vectors are zero beyond
// the rows that are left.
__device__ __forceinline__ void take_row(int m, Reduction& own, const Exchange& in) {
  const double2 v_m = own.u[m];
  const double2 product_m = __ldcg(&in.product[m]);
  double2 v[kOwnEntries], w[kOwnEntries], u[kOwnEntries];
  double form = 0;
#pragma unroll
  for (int i = 0; i < kOwnEntries; ++i) {
    const int j = i * kReadoutThreads + threadIdx.x;
    v[i] = own.u[j];
    w[i] = j <= m ? __ldcg(&in.product[j]) : double2{};
    u[i] = j <= m ? conjugate(__ldcg(&in.last_row[j])) : double2{};
  }
#pragma unroll
  for (int i = 0; i < kOwnEntries; ++i) form += v[i].x * w[i].x + v[i].y * w[i].y;
  const double half = block_sum(form, own.of_warps[0]) / 2;
  const double2 w_m{half * v_m.x - product_m.x, half * v_m.y - product_m.y};
  double squares = 0;
#pragma unroll
  for (int i = 0; i < kOwnEntries; ++i) {
    const int j = i * kReadoutThreads + threadIdx.x;
    own.v[j] = v[i];
    own.w[j] = w[i] = {half * v[i].x - w[i].x, half * v[i].y - w[i].y};
    add_product(u[i], conjugate(v_m), w[i]);
    add_product(u[i], conjugate(w_m), v[i]);
    if (j == m) own.diagonal[m] = u[i].x;
    if (j == m - 1) own.pivot = u[i];
    if (j >= m) u[i] = {};
    squares += probability(u[i]);
  }
  squares = block_sum(squares, own.of_warps[1]);
  if (threadIdx.x == 0) own.beside_squared[m] = squares;
  // A pivot of zero has no phase. Any will do, and so small a change of the row does not show.
  const double2 pivot = probability(own.pivot) > kLeastPivot ? own.pivot : double2{kTinyEntry, 0};
  const double inverse = rsqrt(probability(pivot));
  const double norm = sqrt(squares);
  const double scale =
      squares > kLeastRowSquares ? rsqrt(norm * (norm + probability(pivot) * inverse)) : 0;
#pragma unroll
  for (int i = 0; i < kOwnEntries; ++i) {
    const int j = i * kReadoutThreads + threadIdx.x;
    if (j == m - 1) u[i] = {pivot.x + pivot.x * inverse * norm, pivot.y + pivot.y * inverse * norm};
    own.u[j] = {scale * u[i].x, scale * u[i].y};
  }
  __syncthreads();
}

// The eigenvalue that has so many below it. As many pivots of T - x are negative as lie below x.
__device__ __forceinline__ double find_eigenvalue(int below, int order, const Reduction& own) {
  double diagonal = 0;
  double beside = 0;
  for (int i = 0; i < order; ++i) {
    diagonal = fmax(diagonal, fabs(own.diagonal[i]));
    beside = fmax(beside, own.beside_squared[i]);
  }
  double low = -(diagonal + 2 * sqrt(beside));
  double width = -2 * low;
  for (int round = 0; round < kSearchRounds; ++round) {
    width /= kLanes + 1;
    const double x = low + width * (threadIdx.x % kLanes + 1);
    double pivot = 1;
    int count = 0;
#pragma unroll 4
    for (int i = 0; i < order; ++i) {
      pivot = own.diagonal[i] - x - own.beside_squared[i] / pivot;
      if (fabs(pivot) < kLeastPivot) pivot = -kLeastPivot;
      count += pivot < 0 ? 1 : 0;
    }
    low += width * __popc(__ballot_sync(~0U, count <= below));
  }
  return low + width / 2;
}

__global__ void __launch_bounds__(kReadoutThreads)
    find_spectrum(const double2* matrix, int order, Exchange* exchanges, double* values) {
  extern __shared__ double2 reduction_memory[];
  Reduction& own = *reinterpret_cast<Reduction*>(reduction_memory);
  // Rows are dealt in turn, so that all blocks have as many left.
  const int row = threadIdx.x / kLanes * gridDim.x + blockIdx.x;
  double2 entries[kLargestOrder / kLanes];
#pragma unroll
  for (int i = 0; i < kLargestOrder / kLanes; ++i) {
    const int j = i * kLanes + threadIdx.x % kLanes;
    entries[i] = j < order ? matrix[max(row, j) * order + min(row, j)] : double2{};
    if (j >= row) entries[i].y = j == row ? 0 : -entries[i].y;
  }
  for (int j = threadIdx.x; j < kLargestOrder; j += kReadoutThreads) {
    own.v[j] = own.w[j] = own.u[j] = {};
  }
  if (threadIdx.x == 0) own.pivot = {};
  __syncthreads();
#pragma unroll 1
  for (int rows = order; rows > 0; --rows) {
    if (row < rows) sweep_row(entries, row, rows, own, exchanges[rows % 2]);
    cooperative_groups::this_grid().sync();
    take_row(rows - 1, own, exchanges[rows % 2]);
  }
  const double value = find_eigenvalue(row, order, own);
  if (threadIdx.x % kLanes == 0) values[row] = value;
}

}  // namespace

std::optional<std::vector<double>> eigenvalues(std::span<const Complex> matrix) {
  constexpr const char* kActivity = "finding eigenvalues";
  auto order = static_cast<int>(std::lround(std::sqrt(matrix.size())));
  if (order > kLargestOrder || order % kRowsOfABlock != 0) return std::nullopt;
  const auto own_stream = static_cast<cudaStream_t>(stream());
  const OnCard card;
  check(cudaFuncSetAttribute(find_spectrum, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             sizeof(Reduction)),
        kActivity);
  const auto exchanges = borrow(2 * sizeof(Exchange), own_stream);
  const auto found = borrow(order * sizeof(double), own_stream);
  const void* pointers[] = {matrix.data(), exchanges.get(), found.get()};
  void* arguments[] = {&pointers[0], &order, &pointers[1], &pointers[2]};
  const cudaError_t status =
      cudaLaunchCooperativeKernel(find_spectrum, order / kRowsOfABlock, kReadoutThreads, arguments,
                                  sizeof(Reduction), own_stream);
  if (status == cudaErrorCooperativeLaunchTooLarge) {
    cudaGetLastError();
    return std::nullopt;
  }
  check(status, kActivity);
  std::vector<double> values(order);
  copy(values.data(), found.get(), order * sizeof(double));
  return values;
}

}  // namespace qstride::kernels::cuda
