// Each gate that takes angles, as a product of Pauli rotations that take one angle each.
#pragma once

#include <span>
#include <string_view>

#include "gates/table.h"

namespace qstride {

// Applies exp(-i scale angle P / 2) where the gate's controls hold. Letter j is on the gate's
// target j: one of IXYZ, or 1 for a further control.
struct RotationFactor {
  static constexpr int kNoAngle = -1;  // The angle is then 1.

  std::string_view letters;
  int angle = 0;  // Which of the gate's.
  double scale = 1;
};

// In the order in which they apply, global phase included. That of pauli_rot has no letters.
std::span<const RotationFactor> rotations_of(const Gate& gate);

}  // namespace qstride
