// Highway includes this file again for each of its targets. Which of them the processor runs is
// taken from the simulator's kernels.
#include "kernels/tensor/cpu/routines.h"

#include <vector>

#include "kernels/cpu/instruction_set.h"

// Every processor with AVX2 converts half precision. SSE4 would add little to the portable target,
// which must have vectors that hold a complex number.
#undef HWY_DISABLE_F16C
#undef HWY_BROKEN_EMU128
#define HWY_BROKEN_EMU128 0
#define HWY_BROKEN_TARGETS HWY_SSE4

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/tensor/cpu/routines.cpp"
#include <hwy/foreach_target.h>
// The headers that differ by target follow.
#include "kernels/tensor/cpu/simd/copy-inl.h"
#include "kernels/tensor/cpu/simd/elementwise-inl.h"
#include "kernels/tensor/cpu/simd/multiply-inl.h"

namespace qstride::kernels::tensor::cpu::HWY_NAMESPACE {

constexpr Routines routines(std::string_view name) {
  constexpr std::int64_t kCacheBytes = (kVectorBytes == 64 ? 512 : 256) << 10;
  return {name,     kVectorBytes, kTileVectors, kTileColumns, kCacheBytes, &copy_tile,
          &convert, &apply_all,   &join_all,    &scale_all,   &fold_rows,  &multiply};
}

}  // namespace qstride::kernels::tensor::cpu::HWY_NAMESPACE

#if HWY_ONCE
namespace qstride::kernels::tensor::cpu {

std::span<const Routines> all_routines() {
  static const std::vector<Routines> usable = [] {
    std::vector<Routines> list;
    for (const auto& set : kernels::cpu::instruction_sets()) {
#if HWY_TARGETS & HWY_AVX3
      if (set.name == "AVX-512") list.push_back(N_AVX3::routines(set.name));
#endif
#if HWY_TARGETS & HWY_AVX2
      if (set.name == "AVX2") list.push_back(N_AVX2::routines(set.name));
#endif
#if HWY_TARGETS & HWY_NEON
      if (set.name == "NEON") list.push_back(N_NEON::routines(set.name));
#endif
    }
    if ((HWY_STATIC_TARGET & (HWY_AVX3 | HWY_AVX2 | HWY_NEON)) == 0) {
      list.push_back(HWY_NAMESPACE::routines("portable"));
    }
    return list;
  }();
  return usable;
}

}  // namespace qstride::kernels::tensor::cpu
#endif
