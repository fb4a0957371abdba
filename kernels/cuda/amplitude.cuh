// Complex arithmetic on the device, in float2 and double2.
#pragma once

#include <cuda_runtime.h>

#include <type_traits>

#include "kernels/combine_first.h"
#include "kernels/precision.h"

namespace qstride::kernels::cuda {

template <Precision kPrecision>
using AmplitudeOf = std::conditional_t<kPrecision == Precision::kSingle, float2, double2>;

// Calls `visit` with the amplitudes as a pointer of their own type.
template <class Visit>
void with_amplitudes(Precision precision, void* amplitudes, Visit visit) {
  if (precision == Precision::kSingle) {
    visit(static_cast<float2*>(amplitudes));
  } else {
    visit(static_cast<double2*>(amplitudes));
  }
}

template <class Amp>
__device__ __forceinline__ Amp times(Amp a, Amp b) {
  return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};
}

template <class Amp>
__device__ __forceinline__ void add_product(Amp& sum, Amp a, Amp b) {
  sum.x = fma(a.x, b.x, fma(-a.y, b.y, sum.x));
  sum.y = fma(a.x, b.y, fma(a.y, b.x, sum.y));
}

template <class Amp>
__device__ __forceinline__ double probability(Amp a) {
  const double re = a.x;
  const double im = a.y;
  return fma(re, re, im * im);
}

// Two sums, so that consecutive multiply-adds do not wait for each other.
template <int kCount>
__device__ __forceinline__ void add_squares(float2& sums, const float2 (&values)[kCount]) {
#pragma unroll
  for (const float2 value : values) {
    sums = {fmaf(value.x, value.x, sums.x), fmaf(value.y, value.y, sums.y)};
  }
}

// Reads consecutive numbers with the widest loads that their count allows. They are aligned to
// their total size, or to 16 bytes. __ldg is only for global memory, and so not for the numbers in
// a kernel's parameters.
template <bool kGlobal = true, class Amp, int kCount>
__device__ __forceinline__ void fetch(Amp (&out)[kCount], const Amp* from) {
  const auto load = [](const auto* at) { return kGlobal ? __ldg(at) : *at; };
  if constexpr (sizeof(Amp) == 8 && kCount > 1) {
#pragma unroll
    for (int i = 0; i < kCount; i += 2) {
      const float4 pair = load(reinterpret_cast<const float4*>(from + i));
      out[i] = {pair.x, pair.y};
      out[i + 1] = {pair.z, pair.w};
    }
  } else {
#pragma unroll
    for (int i = 0; i < kCount; ++i) out[i] = load(from + i);
  }
}

template <bool kGlobal = true, class Amp, int kCount>
__device__ __forceinline__ void multiply_by_array(Amp (&column)[kCount], const Amp* array) {
  Amp factors[kCount];
  fetch<kGlobal>(factors, array);
#pragma unroll
  for (int i = 0; i < kCount; ++i) column[i] = times(column[i], factors[i]);
}

template <bool kGlobal = true, class Amp, int kCount>
__device__ __forceinline__ Amp row_times_column(const Amp* row, const Amp (&column)[kCount]) {
  Amp entries[kCount];
  fetch<kGlobal>(entries, row);
  Amp sum = times(entries[0], column[0]);
#pragma unroll
  for (int i = 1; i < kCount; ++i) add_product(sum, entries[i], column[i]);
  return sum;
}

template <class Real>
__device__ __forceinline__ Real warp_sum(Real value) {
#pragma unroll
  for (int distance = 16; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(~0U, value, distance);
  }
  return value;
}

}  // namespace qstride::kernels::cuda
