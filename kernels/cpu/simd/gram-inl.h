// The inner loops of gram(), compiled once for each instruction set.
#if defined(QSTRIDE_GRAM_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QSTRIDE_GRAM_INL_H
#undef QSTRIDE_GRAM_INL_H
#else
#define QSTRIDE_GRAM_INL_H
#endif

#include <cstddef>

#include "kernels/cpu/gram.h"
#include "kernels/cpu/simd/pack-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qstride::kernels::cpu::HWY_NAMESPACE {

// The sums of a patch stay in registers: two vectors for each of so many lines.
inline constexpr std::size_t kPatchLines = kLanes<double> == 8 ? 8 : 4;

HWY_INLINE void add_patch(std::size_t depth, const double* left, const Vector<double>* mixed,
                          double* sums, std::size_t pitch) {
  const Tag<double> tag;
  Vector<double> patch[2 * kPatchLines];
#pragma GCC unroll 16
  for (std::size_t i = 0; i < 2 * kPatchLines; ++i) {
    __builtin_prefetch(sums + i / 2 * pitch + i % 2 * kLanes<double>);
    patch[i] = hn::Zero(tag);
  }
#pragma GCC unroll 2
  for (std::size_t k = 0; k < 2 * depth; ++k) {
#pragma GCC unroll 16
    for (std::size_t i = 0; i < 2 * kPatchLines; ++i) {
      patch[i] =
          hn::MulAdd(hn::Set(tag, left[k * kPanelStrip + i / 2]), mixed[2 * k + i % 2], patch[i]);
    }
  }
#pragma GCC unroll 16
  for (std::size_t i = 0; i < 2 * kPatchLines; ++i) {
    double* const sum = sums + i / 2 * pitch + i % 2 * kLanes<double>;
    hn::Store(hn::Add(hn::Load(tag, sum), patch[i]), tag, sum);
  }
}

// Adds the real product of two panels to a tile of the sums. Two vectors of the right panel's lines
// stay in the first-level cache, as x - y and x + y, while the left panel passes.
inline void add_panel_products(std::size_t lines, std::size_t depth, const double* left,
                               const double* right, double* sums, std::size_t pitch) {
  Vector<double> mixed[4 * bit(kPanelDepthBits)];
  for (std::size_t b = 0; b < lines; b += 2 * kLanes<double>) {
    for (std::size_t half = 0; half < 2; ++half) {
      const double* const strip = right + panel_cell(b + half * kLanes<double>, 0);
      for (std::size_t step = 0; step < depth; ++step) {
        const Vector<double> x = load_vector(strip + panel_cell(0, step), 0);
        const Vector<double> y = load_vector(strip + panel_cell(0, step) + kPanelStrip, 0);
        mixed[4 * step + half] = hn::Sub(x, y);
        mixed[4 * step + 2 + half] = hn::Add(x, y);
      }
    }
    for (std::size_t a = 0; a < lines; a += kPatchLines) {
      add_patch(depth, left + panel_cell(a, 0), mixed, sums + a * pitch + b, pitch);
    }
  }
}

}  // namespace qstride::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
