#include "gates/rotations.h"

#include <map>
#include <numbers>
#include <vector>

#include "gates/matrices.h"

namespace qstride {

std::span<const RotationFactor> rotations_of(const Gate& gate) {
  namespace m = matrices;
  constexpr int kNone = RotationFactor::kNoAngle;
  // With no letter but controls, a scale of -2 multiplies by exp(i angle).
  static const std::map<Gate::Fill, std::vector<RotationFactor>> by_matrix{
      {nullptr, {{""}}},
      {m::gphase, {{"", 0, -2}}},
      {m::p, {{"1", 0, -2}}},
      {m::rx, {{"X"}}},
      {m::ry, {{"Y"}}},
      {m::rz, {{"Z"}}},
      {m::r, {{"Z", 1, -1}, {"X"}, {"Z", 1}}},
      {m::u, {{"1", 2, -2}, {"Y"}, {"1", 1, -2}}},
      {m::u2, {{"1", 1, -2}, {"Y", kNone, std::numbers::pi / 2}, {"1", 0, -2}}},
      {m::phased_u, {{"1", 2, -2}, {"Y"}, {"1", 1, -2}, {"I", 3, -2}}},
      {m::rxx, {{"XX"}}},
      {m::ryy, {{"YY"}}},
      {m::rzz, {{"ZZ"}}},
      {m::rzx, {{"ZX"}}},
      {m::xx_plus_yy, {{"ZI", 1}, {"XX", 0, 0.5}, {"YY", 0, 0.5}, {"ZI", 1, -1}}},
      {m::xx_minus_yy, {{"ZI", 1, -1}, {"XX", 0, 0.5}, {"YY", 0, -0.5}, {"ZI", 1}}},
      {m::fsim, {{"XX"}, {"YY"}, {"11", 1, 2}}},
  };
  if (gate.params.empty()) return {};
  return by_matrix.at(gate.fill);
}

}  // namespace qstride
