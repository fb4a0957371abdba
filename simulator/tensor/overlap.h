// Whether strided tensors share memory. Both questions are bounded integer equations, and are
// solved exactly unless the strides are so irregular that a short search fails; the answer is then
// yes. The layouts must have been checked.
#pragma once

#include <optional>

#include "simulator/tensor/view.h"

namespace qstride::tensor {

bool share_memory(const void* a_data, const Layout& a, const void* b_data, const Layout& b);

// An axis on which two elements with the same address differ, if there are such.
std::optional<int> self_overlapping_axis(const Layout& layout);

}  // namespace qstride::tensor
