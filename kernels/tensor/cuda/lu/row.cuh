// A thread's row of a matrix or of a panel, and a step of elimination on it (see lu_batch.h).
//
// Registers cannot be indexed by the step, so each step shifts the row left by one as it updates
// it: the pivot column is always entry 0, and -l enters at the right. The loop over the steps then
// needs no unrolling, and one kernel serves every order up to its width. Rows never move.
#pragma once

#include "kernels/tensor/lu_batch.h"

namespace qstride::kernels::tensor::lu {

inline constexpr unsigned kWholeWarp = ~0U;

// What one access to shared memory moves.
template <class T>
struct alignas(16) Pack {
  static constexpr int kSize = 16 / sizeof(T);
  T entries[kSize];
};

template <class T>
__device__ __forceinline__ T plus_product(T sum, T a, T b) {
  if constexpr (kComplex<T>) {
    return {fma(-a.im, b.im, fma(a.re, b.re, sum.re)), fma(a.im, b.re, fma(a.re, b.im, sum.im))};
  } else {
    return fma(a, b, sum);
  }
}

template <class T>
__device__ __forceinline__ bool equal(T a, T b) {
  if constexpr (kComplex<T>) {
    return a.re == b.re && a.im == b.im;
  } else {
    return a == b;
  }
}

// By value: a choice between references would put the registers into memory.
template <class T>
__device__ __forceinline__ T choose(bool first, T a, T b) {
  if constexpr (kComplex<T>) {
    return {first ? a.re : b.re, first ? a.im : b.im};
  } else {
    return first ? a : b;
  }
}

template <int kLanes, class T>
__device__ __forceinline__ T from_lane(T value, int lane) {
  if constexpr (kLanes == 1) {
    return value;
  } else if constexpr (kComplex<T>) {
    return {from_lane<kLanes>(value.re, lane), from_lane<kLanes>(value.im, lane)};
  } else {
    return __shfl_sync(kWholeWarp, value, lane, kLanes);
  }
}

template <int kLanes>
__device__ __forceinline__ int greatest_of_lanes(int number) {
  if constexpr (kLanes == 32) {
    number = __reduce_max_sync(kWholeWarp, number);
  } else {
#pragma unroll
    for (int bit = 1; bit < kLanes; bit *= 2) {
      number = max(number, __shfl_xor_sync(kWholeWarp, number, bit));
    }
  }
  return number;
}

// The product over each group of lanes. Up to 32 units below 3 cannot overflow.
template <int kLanes, class T>
__device__ __forceinline__ Determinant<T> product_of_lanes(Determinant<T> own) {
#pragma unroll
  for (int bit = 1; bit < kLanes; bit *= 2) {
    own.unit = own.unit * from_lane<kLanes>(own.unit, threadIdx.x ^ bit);
    own.exponent += __shfl_xor_sync(kWholeWarp, own.exponent, bit);
  }
  Determinant<T> product;
  product.multiply(own.unit, own.exponent);
  return product;
}

template <int kLanes, class Real>
__device__ __forceinline__ Real widest_of_lanes(Real norm) {
  norm = widest(Real{0}, norm);
#pragma unroll
  for (int bit = 1; bit < kLanes; bit *= 2) {
    norm = fmax(norm, __shfl_xor_sync(kWholeWarp, norm, bit));
  }
  return norm;
}

// `kRows` is a power of two above the number of every row that takes part.
template <class T, int kWidth, int kRows>
struct Row {
  static constexpr int kPacks = kWidth / Pack<T>::kSize;

  __device__ __forceinline__ void load(const T* from) {
#pragma unroll
    for (int pack = 0; pack < kPacks; ++pack)
      packs[pack] = reinterpret_cast<const Pack<T>*>(from)[pack];
  }

  __device__ __forceinline__ void store(T* to) const {
#pragma unroll
    for (int pack = 0; pack < kPacks; ++pack) reinterpret_cast<Pack<T>*>(to)[pack] = packs[pack];
  }

  __device__ __forceinline__ T& operator[](int j) {
    return packs[j / Pack<T>::kSize].entries[j % Pack<T>::kSize];
  }

  // The greatest bid wins the step, and names the winner in its low bits. These cost a pivot at
  // most 0.2% of the largest size. The bit above them ranks the least of numbers over zero.
  __device__ __forceinline__ int bid(int number) {
    const T entry = (*this)[0];
    const int size = leading_bits(entry) | (equal(entry, T{}) ? 0 : kRows);
    return waiting ? (size | (kRows - 1)) ^ number : -1;
  }
  static __device__ __forceinline__ int winner(int bid) { return ~bid & (kRows - 1); }

  // Notes the winner of step k, and returns -l.
  __device__ __forceinline__ T begin_step(int k, int number, int winner, T its_pivot) {
    passed += waiting && number < winner;
    const Scaled<T> scaled(its_pivot);
    const T entry = (*this)[0];
    T multiplier = (-scaled.scale * entry) * scaled.unit_reciprocal();
    if (equal(entry, its_pivot)) multiplier = from_parts<T>(-1, 0);
    if (number == winner) {
      multiplier = T{};
      pivot = its_pivot;
      step = k;
      waiting = false;
    }
    return multiplier;
  }

  Pack<T> packs[kPacks];
  T pivot = from_parts<T>(1, 0);
  int step = -1;   // The one that picked this row.
  int passed = 0;  // How many later rows were picked before it. The sum gives the parity.
  bool waiting = false;
};

}  // namespace qstride::kernels::tensor::lu
