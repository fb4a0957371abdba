// Conversions between dense arrays of two types. All round to nearest.
#if defined(QSTRIDE_TENSOR_CONVERT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QSTRIDE_TENSOR_CONVERT_INL_H
#undef QSTRIDE_TENSOR_CONVERT_INL_H
#else
#define QSTRIDE_TENSOR_CONVERT_INL_H
#endif

#include <Eigen/Core>
#include <algorithm>
#include <bit>

#include "kernels/tensor/cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qstride::kernels::tensor::cpu::HWY_NAMESPACE {

template <class From, class To>
void cast_all(const From* in, To* out, std::int64_t count) {
#pragma omp simd
  for (std::int64_t i = 0; i < count; ++i) out[i] = static_cast<To>(in[i]);
}

// Highway's conversions of half precision know infinities and round to nearest only where they are
// the processor's own.
inline constexpr bool kConvertsHalves = HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3;

inline void from_halves(const Eigen::half* in, float* out, std::int64_t count) {
  const hn::ScalableTag<float> tag;
  const hn::Rebind<hwy::float16_t, decltype(tag)> narrow;
  std::int64_t i = 0;
  for (; kConvertsHalves && i + kWidth<float> <= count; i += kWidth<float>) {
    const auto halves = hn::LoadU(narrow, reinterpret_cast<const hwy::float16_t*>(in + i));
    hn::StoreU(hn::PromoteTo(tag, halves), tag, out + i);
  }
  for (; i < count; ++i) out[i] = static_cast<float>(in[i]);
}

inline void to_halves(const float* in, Eigen::half* out, std::int64_t count) {
  const hn::Rebind<hwy::float16_t, hn::ScalableTag<float>> narrow;
  std::int64_t i = 0;
  for (; kConvertsHalves && i + kWidth<float> <= count; i += kWidth<float>) {
    const auto halves = hn::DemoteTo(narrow, load_wide<float>(in + i));
    hn::StoreU(halves, narrow, reinterpret_cast<hwy::float16_t*>(out + i));
  }
  for (; i < count; ++i) out[i] = Eigen::half(in[i]);
}

inline constexpr std::int64_t kConversionBlock = 256;

inline void from_halves(const Eigen::half* in, double* out, std::int64_t count) {
  float block[kConversionBlock];
  for (std::int64_t first = 0; first < count; first += kConversionBlock) {
    const std::int64_t size = std::min(kConversionBlock, count - first);
    from_halves(in + first, block, size);
    cast_all(block, out + first, size);
  }
}

// Rounding to odd on the way through float makes the two roundings act as one.
inline void to_halves(const double* in, Eigen::half* out, std::int64_t count) {
  constexpr std::uint64_t kDropped = (std::uint64_t{1} << 29) - 1;
  float block[kConversionBlock];
  for (std::int64_t first = 0; first < count; first += kConversionBlock) {
    const std::int64_t size = std::min(kConversionBlock, count - first);
#pragma omp simd
    for (std::int64_t i = 0; i < size; ++i) {
      const auto bits = std::bit_cast<std::uint64_t>(in[first + i]);
      const std::uint64_t odd = (bits | ((bits & kDropped) + kDropped)) & ~kDropped;
      block[i] = static_cast<float>(std::bit_cast<double>(odd));
    }
    to_halves(block, out + first, size);
  }
}

// One of the types is that of Real.
template <class Real, class Other>
void convert_with(Type from, Type to, const void* in, void* out, std::int64_t count) {
  if (from == to) {
    auto* const parts = static_cast<Real*>(out);
#pragma omp simd
    for (std::int64_t i = 0; i < count; ++i) {
      parts[2 * i] = static_cast<const Real*>(in)[i];
      parts[2 * i + 1] = 0;
    }
  } else if (from == Type::kFloat16) {
    from_halves(static_cast<const Eigen::half*>(in), static_cast<Real*>(out), count);
  } else if (to == Type::kFloat16) {
    to_halves(static_cast<const Real*>(in), static_cast<Eigen::half*>(out), count);
  } else {
    cast_all(static_cast<const Real*>(in), static_cast<Other*>(out), count);
  }
}

inline void convert(Type from, Type to, const void* in, void* out, std::int64_t count) {
  const Type real = real_type(real_type(from) == Type::kFloat16 ? to : from);
  (real == Type::kFloat32 ? convert_with<float, double>
                          : convert_with<double, float>)(real_type(from), real_type(to), in, out,
                                                         is_complex(from) ? 2 * count : count);
}

}  // namespace qstride::kernels::tensor::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
