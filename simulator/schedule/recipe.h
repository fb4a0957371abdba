// How to work out the matrices or the table of a step whose gates have symbolic angles.
#pragma once

#include <cstddef>
#include <variant>
#include <vector>

#include "simulator/schedule/block.h"

namespace qstride::schedule {

// cos(a) + sin(a) G at the lines where every guard is 1, with a = turn.rate * the symbol's value
// and (G v)[x] = (imaginary ? i : 1) * (-1)^value_at(sign, x) * v[x ^ direction].
struct Rotation {
  Turn turn;
  Index direction = 0;
  Parity sign = 0;
  bool imaginary = true;
  std::vector<Parity> guards{};
};

// A *line* is a row of one of a Choice's matrices, or an entry of one of its arrays. Its number has
// the place in the low `width` bits, and the values of the selectors above them. Directions and
// parities are over those numbers.
//
// The pass's coefficients hold the start: the product of the constant factors that come first, or
// in a table of all of them. Each of `factors` in turn multiplies it from the left.
struct Recipe {
  using Factor = std::variant<Rotation, Phase, Update>;  // The last two are constant.

  std::size_t offset = 0;  // That of the Choice.
  int width = 0;
  int selectors = 0;
  bool is_table = false;
  std::vector<Factor> factors{};

  Index lines() const { return bit(width + selectors); }
  Index columns() const { return is_table ? 1 : bit(width); }
};

// A factor of a block, over the lines of a Choice with these selectors.
Recipe::Factor over_lines(const BlockContents::Factor& factor, const BlockSpace::Axes& axes,
                          const Basis& selectors);

// For a symbolic update that is a step of its own, which has its guards.
Recipe lone_recipe(const Update& update, std::size_t offset);

}  // namespace qstride::schedule
