// Highway includes this file again for each of its targets. Only its headers are used, and the
// choice among the targets is made here: loading libhwy calibrates a timer for 4 ms, which is
// longer than a small job takes.
#include "kernels/cpu/instruction_set.h"

#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/instruction_set.cpp"
#include <hwy/foreach_target.h>
// The headers that differ by target follow.
#include "kernels/cpu/simd/tile-inl.h"

#if HWY_ONCE
namespace qstride::kernels::cpu {
namespace {

std::vector<InstructionSet> detect() {
  std::vector<InstructionSet> sets;
#if HWY_ARCH_X86
  [[maybe_unused]] const bool sse4 = __builtin_cpu_supports("sse4.2");
  [[maybe_unused]] const bool avx2 = __builtin_cpu_supports("avx2") &&
                                     __builtin_cpu_supports("fma") &&
                                     __builtin_cpu_supports("bmi2");
#endif
#if HWY_TARGETS & HWY_AVX3
  if (avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw")) {
    sets.push_back(N_AVX3::instruction_set("AVX-512"));
  }
#endif
#if HWY_TARGETS & HWY_AVX2
  if (avx2) sets.push_back(N_AVX2::instruction_set("AVX2"));
#endif
#if HWY_TARGETS & HWY_SSE4
  if (sse4) sets.push_back(N_SSE4::instruction_set("SSE4"));
#endif
#if HWY_TARGETS & HWY_NEON
  sets.push_back(N_NEON::instruction_set("NEON"));
#endif
  // What the compiler's own flags allow runs wherever the rest of the library does.
  if ((HWY_STATIC_TARGET & (HWY_AVX3 | HWY_AVX2 | HWY_SSE4 | HWY_NEON)) == 0) {
    sets.push_back(HWY_NAMESPACE::instruction_set("portable"));
  }
  return sets;
}

}  // namespace

std::span<const InstructionSet> instruction_sets() {
  static const std::vector<InstructionSet> sets = detect();
  return sets;
}

}  // namespace qstride::kernels::cpu
#endif
