// Gives wide steps tiles with enough columns.
#pragma once

#include <optional>

#include "kernels/pass.h"

namespace qstride::kernels::cpu {

// A step reads its matrix once for so many columns, which hides the wait for it.
template <class Real>
inline constexpr Index kBatchColumns = 256 / sizeof(Real);

// The same pass in larger tiles, if its own hold fewer than `columns` columns of some step and the
// state leaves threads enough to share. Such a pass is for the CPU's runner alone: unlike those
// that Pass promises, the columns of its tile are neither sorted nor reduced.
std::optional<Pass> with_wider_tiles(const Pass& pass, Index columns);

}  // namespace qstride::kernels::cpu
