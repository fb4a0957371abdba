// The LU kernels for each instruction set. Highway includes this file again for each target.
#include "kernels/tensor/cpu/lu.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/tensor/cpu/lu_targets.cpp"
#include <hwy/foreach_target.h>
// The headers that differ by target follow.
#include "kernels/tensor/cpu/lu_lanes-inl.h"
#include "kernels/tensor/cpu/lu_panels-inl.h"

namespace qstride::kernels::tensor::lu::HWY_NAMESPACE {

template <class... T>
AllEliminators eliminators_of(const std::tuple<Eliminators<T>...>& /*types*/) {
  return {Eliminators<T>{Vector<T>::kLanes, &eliminate_by_lanes<T>, &eliminate_by_panels<T>}...};
}

}  // namespace qstride::kernels::tensor::lu::HWY_NAMESPACE

#if HWY_ONCE
namespace qstride::kernels::tensor::lu {

AllEliminators eliminators([[maybe_unused]] std::string_view instruction_set) {
  const AllEliminators types;
#if HWY_TARGETS & HWY_AVX3
  if (instruction_set == "AVX-512") return N_AVX3::eliminators_of(types);
#endif
#if HWY_TARGETS & HWY_AVX2
  if (instruction_set == "AVX2") return N_AVX2::eliminators_of(types);
#endif
#if HWY_TARGETS & HWY_SSE4
  if (instruction_set == "SSE4") return N_SSE4::eliminators_of(types);
#endif
#if HWY_TARGETS & HWY_NEON
  if (instruction_set == "NEON") return N_NEON::eliminators_of(types);
#endif
  return HWY_NAMESPACE::eliminators_of(types);
}

}  // namespace qstride::kernels::tensor::lu
#endif
