#include "simulator/schedule/recipe.h"

#include "simulator/schedule/block_matrix.h"

namespace qstride::schedule {
namespace {

// G has one entry a row, and changes its sign with the update's one selector.
Rotation rotation_of(const Update& update) {
  const Complex first = update.matrices[update.width];
  Rotation rotation{.turn = update.turn,
                    .sign = update.selectors()[0],
                    .imaginary = first.imag() != 0,
                    .guards = {update.guards().begin(), update.guards().end()}};
  if (first.real() + first.imag() < 0) rotation.sign ^= kNegated;
  if (update.width == 0) return rotation;
  rotation.direction = update.directions()[0];
  if (update.matrices[2] != first) rotation.sign ^= update.coordinates()[0];
  return rotation;
}

}  // namespace

Recipe::Factor over_lines(const BlockContents::Factor& factor, const BlockSpace::Axes& axes,
                          const Basis& selectors) {
  if (const Phase* phase = factor.phase) {
    const Parity parity = over_entries(phase->parity, axes, selectors);
    if (phase->turn.is_symbolic()) return Rotation{.turn = phase->turn, .sign = parity};
    return Phase{parity, phase->factor};
  }
  Update update = *factor.update;
  for (int i = 0; Index & mask : update.masks) {
    mask = i++ < update.width ? axes.directions.expand(mask).selection
                              : over_entries(mask, axes, selectors);
  }
  if (update.turn.is_symbolic()) return rotation_of(update);
  return update;
}

Recipe lone_recipe(const Update& update, std::size_t offset) {
  Update own = update;
  own.masks.assign(std::size_t{2} * update.width, 1);
  own.masks.push_back(bit(update.width));
  return {.offset = offset, .width = update.width, .selectors = 1, .factors = {rotation_of(own)}};
}

}  // namespace qstride::schedule
