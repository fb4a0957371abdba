#include "simulator/gradient/readings.h"

#include <cmath>

#include "simulator/schedule/frame.h"
#include "simulator/schedule/small_matrix.h"

namespace qstride::gradient {

Readings::Turn turn_of(const Action& action) {
  if (action.kind == Action::Kind::kPauli) {
    return {.axis = action.pauli[0] - 'X', .symbol = action.symbol, .angle = action.angle};
  }
  using schedule::One;
  constexpr Complex kI{0, 1};
  const std::array<One, 3> paulis{{{0, 1, 1, 0}, {0, -kI, kI, 0}, {1, 0, 0, -1}}};
  const auto v = schedule::SmallGate(action).entries;
  const One adjoint{std::conj(v[0]), std::conj(v[2]), std::conj(v[1]), std::conj(v[3])};
  Readings::Turn turn;
  for (int axis = 0; axis < 3; ++axis) {
    const One m = schedule::product(
        adjoint.data(), schedule::product(paulis[axis].data(), One{v[0], v[1], v[2], v[3]}));
    turn.matrix[axis] = {m[2].real(), m[2].imag(), m[0].real()};
  }
  return turn;
}

void Readings::add_derivatives(std::span<const double> summed, const variational::Angles& angles,
                               const ParameterRows& values, std::size_t row,
                               std::span<double> by_symbol) const {
  for (const Term& term : terms) by_symbol[term.symbol] += term.factor * summed[term.sum];
  for (const Run& run : runs) {
    std::array<double, 3> m{summed[run.first_sum], summed[run.first_sum + 1],
                            summed[run.first_sum + 2]};
    for (const Turn& turn : run.turns) {
      const std::array<double, 3> before = m;
      if (turn.axis == Turn::kNoAxis) {
        for (int axis = 0; axis < 3; ++axis) {
          const auto& [x, y, z] = turn.matrix[axis];
          m[axis] = x * before[0] + y * before[1] + z * before[2];
        }
        continue;
      }
      const bool symbolic = turn.symbol != Action::kNoSymbol;
      if (symbolic) by_symbol[turn.symbol] += turn.angle / 2 * m[turn.axis];
      if (&turn == &run.turns.back()) break;
      // By the half angle, as the gate has it: the whole one may overflow.
      const double half = turn.angle / 2 * (symbolic ? angles.value(turn.symbol, values, row) : 1);
      const Complex root = std::polar(1.0, half);
      const int i = (turn.axis + 1) % 3;
      const int j = (turn.axis + 2) % 3;
      const Complex turned = schedule::times(schedule::times(root, root), {before[i], before[j]});
      m[i] = turned.real();
      m[j] = turned.imag();
    }
  }
}

}  // namespace qstride::gradient
