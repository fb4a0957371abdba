// The micro-kernel of contractions. It finds its operands through tables, so it reads a packed
// tile and one that lies in the caller's memory alike.
//
// Complex numbers go through the same loop: the two parts of an element of B count as two columns,
// and their sums are put together when they are stored.
#if defined(QSTRIDE_TENSOR_MULTIPLY_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QSTRIDE_TENSOR_MULTIPLY_INL_H
#undef QSTRIDE_TENSOR_MULTIPLY_INL_H
#else
#define QSTRIDE_TENSOR_MULTIPLY_INL_H
#endif

#include <algorithm>

#include "kernels/tensor/cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qstride::kernels::tensor::cpu::HWY_NAMESPACE {

inline constexpr int kTileVectors = kVectorBytes == 64 || HWY_ARCH_ARM_A64 ? 4 : 2;
inline constexpr int kTileColumns = 6;

// The block of D whose sums are in registers.
struct Patch {
  const Pair* vectors;
  const Pair* columns;
  int height;
  int width;
};

template <class Real>
HWY_INLINE Wide<Real> scaled(Binary op, std::complex<double> factor, Wide<Real> x) {
  const Wide<Real> real = join_wide(op, splat<Real>(factor.real()), x);
  return factor.imag() == 0 ? real : hn::MulAdd(splat<Real>(factor.imag()), times_i(x), real);
}

// The sums lie column after column, kTileVectors apart.
template <class Real, Semiring kSemiring, bool kComplex>
HWY_NOINLINE void store_patch(const Product& product, Patch patch, const Wide<Real>* sums) {
  const Product p = product;  // A local copy is not reloaded after each store.
  const hn::ScalableTag<Real> tag;
  for (int i = 0; i < patch.height; ++i) {
    const Pair* const vector = patch.vectors + i;
    const Offset gap = vector == p.vectors.data() ? 0 : vector->second - vector[-1].second;
    const bool overlaps = p.c != nullptr && gap > 0 && gap < kVectorBytes;
    for (int j = 0; j < patch.width; ++j) {
      Wide<Real> x = sums[(kComplex ? 2 * j : j) * kTileVectors + i];
      if constexpr (kComplex) {
        const Wide<Real> turned = times_i(sums[(2 * j + 1) * kTileVectors + i]);
        x = p.conjugate[kA] == p.conjugate[kB] ? hn::Add(x, turned) : hn::Sub(x, turned);
        if (p.conjugate[kA]) x = conjugated(x);
      }
      x = scaled<Real>(multiplication(kSemiring), p.alpha, x);
      const Offset at = vector->second + patch.columns[j].second;
      if (p.c) {
        const auto c = scaled<Real>(multiplication(kSemiring), p.beta, load_wide<Real>(p.c + at));
        x = join_wide(addition(kSemiring), x, c);
      }
      if (overlaps) {  // C may be D, whose first lanes then hold their results already.
        const auto done = hn::FirstN(tag, (kVectorBytes - gap) / sizeof(Real));
        x = hn::IfThenElse(done, load_wide<Real>(p.d + at), x);
      }
      store_wide<Real>(x, p.d + at);
    }
  }
}

// The patch may be smaller than kHeight by kColumns: the rest repeats its last row or column.
template <class Real, Semiring kSemiring, int kHeight, int kColumns>
void multiply_patch(const Product& p, Patch patch) {
  const int parts_bit = is_complex(p.type) ? 1 : 0;
  const std::byte* a[kHeight];
  const std::byte* b[kColumns];
  Wide<Real> sums[kColumns][kHeight];
#pragma GCC unroll 4
  for (int i = 0; i < kHeight; ++i) a[i] = p.a + patch.vectors[std::min(i, patch.height - 1)].first;
#pragma GCC unroll 6
  for (int j = 0; j < kColumns; ++j) {
    const Pair column = patch.columns[std::min(j >> parts_bit, patch.width - 1)];
    b[j] = p.b + column.first + (j & parts_bit) * sizeof(Real);
#pragma GCC unroll 4
    for (int i = 0; i < kHeight; ++i) {
      sums[j][i] = splat(identity<Real>(addition(kSemiring)));
      __builtin_prefetch(p.d + column.second + patch.vectors[std::min(i, patch.height - 1)].second);
    }
  }

  for (const Pair& k : p.depth) {
    Wide<Real> x[kHeight];
#pragma GCC unroll 4
    for (int i = 0; i < kHeight; ++i) x[i] = load_wide<Real>(a[i] + k.first);
#pragma GCC unroll 6
    for (int j = 0; j < kColumns; ++j) {
      const Wide<Real> y = splat(*reinterpret_cast<const Real*>(b[j] + k.second));
#pragma GCC unroll 4
      for (int i = 0; i < kHeight; ++i) {
        if constexpr (kSemiring == Semiring::kPlusTimes) {
          sums[j][i] = hn::MulAdd(x[i], y, sums[j][i]);
        } else {
          sums[j][i] = join_wide(addition(kSemiring), hn::Add(x[i], y), sums[j][i]);
        }
      }
    }
  }

  Wide<Real> spilled[kColumns * kTileVectors];
#pragma GCC unroll 6
  for (int j = 0; j < kColumns; ++j) {
#pragma GCC unroll 4
    for (int i = 0; i < kHeight; ++i) spilled[j * kTileVectors + i] = sums[j][i];
  }
  if (kSemiring == Semiring::kPlusTimes && parts_bit != 0) {
    store_patch<Real, Semiring::kPlusTimes, true>(p, patch, spilled);
  } else {
    store_patch<Real, kSemiring, false>(p, patch, spilled);
  }
}

using PatchLoop = void (*)(const Product&, Patch);

template <class Real, int kHeight>
inline constexpr std::array<PatchLoop, 3> kPatchLoops{
    &multiply_patch<Real, Semiring::kPlusTimes, kHeight, 2>,
    &multiply_patch<Real, Semiring::kPlusTimes, kHeight, 4>,
    &multiply_patch<Real, Semiring::kPlusTimes, kHeight, 6>};

template <class Real>
PatchLoop patch_loop(Semiring semiring, int height, int columns) {
  using enum Semiring;
  if (semiring == kMaxPlus) return &multiply_patch<Real, kMaxPlus, kTileVectors, 4>;
  if (semiring == kMinPlus) return &multiply_patch<Real, kMinPlus, kTileVectors, 4>;
  constexpr std::array kByHeight{kPatchLoops<Real, 1>, kPatchLoops<Real, 2>,
                                 kPatchLoops<Real, std::min(3, kTileVectors)>,
                                 kPatchLoops<Real, kTileVectors>};
  return kByHeight[height - 1][(columns - 1) / 2];
}

// A few columns of B stay in the first-level cache while the tile of A passes.
inline void multiply(const Product& p) {
  const int parts = is_complex(p.type) ? 2 : 1;
  const auto choose = real_type(p.type) == Type::kFloat32 ? patch_loop<float> : patch_loop<double>;
  const std::int64_t widest = (p.semiring == Semiring::kPlusTimes ? kTileColumns : 4) / parts;
  Patch patch{};
  for (std::int64_t j = 0; j < std::ssize(p.columns); j += patch.width) {
    const std::int64_t left = std::ssize(p.columns) - j;
    patch.columns = &p.columns[j];
    patch.width = static_cast<int>(left * parts == 8 ? left / 2 : std::min(left, widest));
    const PatchLoop full = choose(p.semiring, kTileVectors, patch.width * parts);
    for (std::int64_t i = 0; i < std::ssize(p.vectors); i += kTileVectors) {
      patch.vectors = &p.vectors[i];
      patch.height = static_cast<int>(std::min<std::int64_t>(kTileVectors, p.vectors.size() - i));
      const bool is_full = patch.height == kTileVectors;
      (is_full ? full : choose(p.semiring, patch.height, patch.width * parts))(p, patch);
    }
  }
}

}  // namespace qstride::kernels::tensor::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
