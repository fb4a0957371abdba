// The micro-kernel of contractions. It finds its operands through tables, so it reads a packed
// tile and one that lies in the caller's memory alike.
//
// Complex numbers go through the same loop: the two parts of an element of B count as two columns,
// and their sums are put together before they are stored.
#if defined(QSTRIDE_TENSOR_MULTIPLY_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QSTRIDE_TENSOR_MULTIPLY_INL_H
#undef QSTRIDE_TENSOR_MULTIPLY_INL_H
#else
#define QSTRIDE_TENSOR_MULTIPLY_INL_H
#endif

#include <algorithm>

#include "kernels/tensor/cpu/simd/vector-inl.h"

// Only unrolled loops keep arrays of vectors in registers. With a sanitizer's checks in them they
// take long to compile.
#ifdef __SANITIZE_ADDRESS__
#define QSTRIDE_UNROLLED
#else
#define QSTRIDE_UNROLLED _Pragma("GCC unroll 24")
#endif

HWY_BEFORE_NAMESPACE();
namespace qstride::kernels::tensor::cpu::HWY_NAMESPACE {

inline constexpr int kTileVectors = kVectorBytes == 64 || HWY_ARCH_ARM_A64 ? 4 : 2;
inline constexpr int kTileColumns = 6;

// Prefetches are issued a few at a time, before each stretch of so many steps along k. In a burst
// they would wait for each other, and hold up the arithmetic.
inline constexpr std::int64_t kStretch = kTileVectors == 4 ? 8 : 32;
inline constexpr int kColumnsInStretch = kStretch / 4;  // Of D.
inline constexpr std::int64_t kShallowPatch = 8;  // Too brief to wait for a prefetch of its own.

// Some columns of D, and the vectors of them that one call works through.
struct Strip {
  const Pair* columns;
  int width;
  const Pair* vectors;
  const Pair* end;
  std::int64_t lines_ahead;  // For each stretch.
};

// A block of D whose sums stay in registers: kHeight vectors of kWidth columns. Where a strip has
// fewer, its last vector or column is repeated. All of C is read before any of D is written, so
// neither a repeat nor an overlap within the patch does harm.
template <class Real, Semiring kSemiring, int kHeight, int kWidth, int kParts>
struct Patch {
  static constexpr Binary kPlus = addition(kSemiring);
  static constexpr Binary kTimes = multiplication(kSemiring);

  Pair vectors[kHeight];
  Pair columns[kWidth];
  Wide<Real> sums[kWidth * kHeight][kParts];

  HWY_INLINE Offset in_d(int i) const {
    return vectors[i % kHeight].second + columns[i / kHeight].second;
  }

  HWY_INLINE void prefetch(const std::byte* column) const {
    __builtin_prefetch(column + vectors[0].second);
    QSTRIDE_UNROLLED for (const Pair& vector : vectors) {
      __builtin_prefetch(column + vector.second + kVectorBytes - 1);
    }
  }

  HWY_INLINE void accumulate(const std::byte* a, const std::byte* b, std::span<const Pair> depth) {
    for (const Pair& k : depth) {
      Wide<Real> x[kHeight];
      QSTRIDE_UNROLLED for (int i = 0; i < kHeight; ++i) {
        x[i] = load_wide<Real>(a + vectors[i].first + k.first);
      }
      QSTRIDE_UNROLLED for (int j = 0; j < kWidth * kParts; ++j) {
        const auto* parts = reinterpret_cast<const Real*>(b + columns[j / kParts].first + k.second);
        const Wide<Real> y = splat(parts[j % kParts]);
        QSTRIDE_UNROLLED for (int i = 0; i < kHeight; ++i) {
          Wide<Real>& sum = sums[j / kParts * kHeight + i][j % kParts];
          sum = kPlus == Binary::kSum ? hn::MulAdd(x[i], y, sum)
                                      : join_wide(kPlus, hn::Add(x[i], y), sum);
        }
      }
    }
  }

  // Meanwhile it asks for its own part of D, and for one column of the next strip.
  HWY_INLINE void work(const Product& p, const Strip& strip, const std::byte* next_column,
                       Lookahead& ahead) {
    QSTRIDE_UNROLLED for (int i = 0; i < kWidth * kHeight * kParts; ++i) {
      sums[i / kParts][i % kParts] = splat(identity<Real>(kPlus));
    }
    const std::int64_t depth = std::ssize(p.depth);
    if (depth <= kShallowPatch) {
      ahead.advance(strip.lines_ahead);
      return accumulate(p.a, p.b, p.depth);
    }
    int fetched = 0;
    for (std::int64_t k = 0; k < depth; k += kStretch) {
      ahead.advance(strip.lines_ahead);
      __builtin_prefetch(next_column + p.depth[k].second, 0, 2);
      for (const int end = std::min(strip.width, fetched + kColumnsInStretch); fetched < end;
           ++fetched) {
        prefetch(p.d + strip.columns[fetched].second);
      }
      accumulate(p.a, p.b, p.depth.subspan(k, std::min(kStretch, depth - k)));
    }
  }

  HWY_INLINE void join_parts(std::array<bool, 2> conjugate) {
    const Wide<Real> first = hn::OddEven(splat<Real>(conjugate[kA] ? -1 : 1), splat<Real>(1));
    const Wide<Real> second = hn::OddEven(splat<Real>(conjugate[kB] ? -1 : 1),
                                          splat<Real>(conjugate[kA] == conjugate[kB] ? -1 : 1));
    QSTRIDE_UNROLLED for (auto& sum : sums) {
      const Wide<Real> swapped = hn::Reverse2(hn::ScalableTag<Real>(), sum[kParts - 1]);
      sum[0] = hn::MulAdd(swapped, second, hn::Mul(sum[0], first));
    }
  }

  static HWY_INLINE Wide<Real> scaled(std::complex<double> factor, Wide<Real> x) {
    const Wide<Real> real = join_wide(kTimes, splat<Real>(factor.real()), x);
    if (kParts == 1 || factor.imag() == 0) return real;
    return hn::MulAdd(splat<Real>(factor.imag()), times_i(x), real);
  }

  // The first vector starts `gap` bytes after the one before it in D.
  HWY_INLINE void store(const Product& p, Offset gap) {
    std::byte* const d = p.d;
    if (const auto alpha = p.alpha; alpha != unit_scale(kSemiring)) {
      QSTRIDE_UNROLLED for (auto& sum : sums) sum[0] = scaled(alpha, sum[0]);
    }
    if (p.c) {
      QSTRIDE_UNROLLED for (int i = 0; i < kWidth * kHeight; ++i) {
        sums[i][0] = join_wide(kPlus, sums[i][0], scaled(p.beta, load_wide<Real>(p.c + in_d(i))));
      }
      if (gap > 0 && gap < kVectorBytes) {  // C may be D, where those lanes are finished.
        const auto done = hn::FirstN(hn::ScalableTag<Real>(), (kVectorBytes - gap) / sizeof(Real));
        QSTRIDE_UNROLLED for (int i = 0; i < kWidth * kHeight; i += kHeight) {
          sums[i][0] = hn::IfThenElse(done, load_wide<Real>(d + in_d(i)), sums[i][0]);
        }
      }
    }
    // A first vector is stored after its repeats.
    QSTRIDE_UNROLLED for (int i = kWidth * kHeight - 1; i >= 0; --i) {
      store_wide<Real>(sums[i][0], d + in_d(i));
    }
  }

  static void run(const Product& p, const Strip& strip, Lookahead& ahead) {
    Patch patch;
    QSTRIDE_UNROLLED for (int j = 0; j < kWidth; ++j) {
      patch.columns[j] = strip.columns[std::min(j, strip.width - 1)];
    }
    const Pair* next_column = std::min(strip.columns + strip.width, &p.columns.back());
    for (std::int64_t left = strip.end - strip.vectors; left > 0; left -= kHeight) {
      const Pair* const first = strip.end - left;
      QSTRIDE_UNROLLED for (int i = 0; i < kHeight; ++i) {
        patch.vectors[i] = first[std::min<std::int64_t>(i, left - 1)];
      }
      patch.work(p, strip, p.b + next_column->first, ahead);
      if (next_column != &p.columns.back() && next_column - strip.columns < 2 * kWidth - 1)
        ++next_column;
      if constexpr (kParts == 2) patch.join_parts(p.conjugate);
      patch.store(p, first == p.vectors.data() ? 0 : first->second - first[-1].second);
    }
  }
};

using StripLoop = void (*)(const Product&, const Strip&, Lookahead&);

// The smallest patch that holds so many vectors and columns. The portable target has one size.
template <class Real, int kParts, int kHeight = kTileVectors>
StripLoop strip_loop(int height, int width) {
  constexpr Semiring kSums = Semiring::kPlusTimes;
  if constexpr (HWY_TARGET != HWY_EMU128) {
    if constexpr (kHeight > 1) {
      if (height <= kHeight / 2) return strip_loop<Real, kParts, kHeight / 2>(height, width);
    }
    if (width * kParts <= 2) return &Patch<Real, kSums, kHeight, 2 / kParts, kParts>::run;
    if (width * kParts <= 4) return &Patch<Real, kSums, kHeight, 4 / kParts, kParts>::run;
  }
  return &Patch<Real, kSums, kHeight, kTileColumns / kParts, kParts>::run;
}

template <class Real>
StripLoop strip_loop_for(const Product& p, int height, int width) {
  using enum Semiring;
  if (p.semiring == kMaxPlus) return &Patch<Real, kMaxPlus, kTileVectors, 4, 1>::run;
  if (p.semiring == kMinPlus) return &Patch<Real, kMinPlus, kTileVectors, 4, 1>::run;
  return is_complex(p.type) ? strip_loop<Real, 2>(height, width)
                            : strip_loop<Real, 1>(height, width);
}

// A few columns of B stay in the first-level cache while the tile of A passes.
inline void multiply(const Product& p, Lookahead& ahead) {
  const auto choose = [&](std::int64_t height, int width) {
    return real_type(p.type) == Type::kFloat32 ? strip_loop_for<float>(p, height, width)
                                               : strip_loop_for<double>(p, height, width);
  };
  const int parts = is_complex(p.type) ? 2 : 1;
  const int widest = p.semiring == Semiring::kPlusTimes ? kTileColumns / parts : 4;
  const std::int64_t height = std::ssize(p.vectors);
  const std::int64_t width = std::ssize(p.columns);
  const std::int64_t rest = height % kTileVectors;
  const std::int64_t lines = ahead.lines();
  const std::int64_t each =
      lines == 0 ? 0
                 : ceil_div(lines, ceil_div(height, kTileVectors) * ceil_div(width, widest) *
                                       ceil_div(std::ssize(p.depth), kStretch));
  const Pair* const end = p.vectors.data() + height;
  for (std::int64_t left = width; left > 0;) {
    const int some = left * parts == 8 ? left / 2 : std::min<std::int64_t>(left, widest);
    const Pair* const columns = &p.columns[width - left];
    if (height > rest) {
      choose(kTileVectors, some)(p, {columns, some, p.vectors.data(), end - rest, each}, ahead);
    }
    if (rest > 0) choose(rest, some)(p, {columns, some, end - rest, end, each}, ahead);
    left -= some;
  }
}

}  // namespace qstride::kernels::tensor::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
