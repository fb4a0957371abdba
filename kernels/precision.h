// The two widths in which amplitudes are stored.
#pragma once

#include <cstddef>

namespace qstride {

enum class Precision { kDouble, kSingle };

constexpr std::size_t amplitude_bytes(Precision precision) {
  return precision == Precision::kSingle ? 8 : 16;
}

}  // namespace qstride
