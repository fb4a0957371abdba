// How the columns of a sweep lie across packs and lanes.
#pragma once

#include <span>
#include <utility>

#include "kernels/cpu/layout.h"
#include "kernels/cpu/program.h"

namespace qstride::kernels::cpu {

// Without a matrix a step mixes nothing, and its coordinates are just more selectors.
inline std::span<const Index> mixed_directions(const Step& step) {
  return step.has_matrix ? std::span<const Index>(step.directions) : std::span<const Index>();
}

// A column of packs is what a sweep loads at once. Its first cell is in lane 0 of the pack where
// the coordinates of the directions that lead to other packs are zero.
class ColumnFrame {
 public:
  // Keeps a reference to the layout: its twist may still change, and must then align the step.
  ColumnFrame(const Step& step, const Layout& layout) : layout_(layout) {
    Subspace packs;
    ShortList<Index, kMaxSweepWidth> in_lanes;
    const std::span<const Index> directions = mixed_directions(step);
    for (int i = 0; i < std::ssize(directions); ++i) {
      const Index rest = packs.reduce(directions[i]);
      if (layout.pack_part(rest) == 0) {
        in_lanes.push_back(rest);
      } else {
        packs.add(rest);
        directions_.push_back(directions[i]);
        coordinates_.push_back(step.coordinates[i]);
      }
    }
    directions_.append(in_lanes);
  }

  const Layout& layout() const { return layout_; }

  // A basis of the step's directions. The first pack_width() have independent pack parts, and the
  // others none.
  const ShortList<Index, kMaxSweepWidth>& directions() const { return directions_; }
  int pack_width() const { return coordinates_.size(); }

  // The first cell of the column of packs that holds `position`.
  Index first_cell(Index position) const { return move_between_columns(position | kNegated); }

  // The linear part of first_cell().
  Index move_between_columns(Index direction) const {
    const Index aligned = layout_.first_in_pack(direction);
    return (aligned ^ combine(directions_, flips(coordinates_, aligned))) &
           low_bits(layout_.tile_bits());
  }

  // The parity whose value at a position is that of `parity` at the first cell of its column.
  Parity at_first_cell(Parity parity) const {
    const Index flipped = flips(directions_, parity) & low_bits(pack_width());
    return layout_.at_first_in_pack(parity ^ combine(coordinates_, flipped));
  }

 private:
  const Layout& layout_;
  ShortList<Index, kMaxSweepWidth> directions_;
  ShortList<Parity, kMaxSweepWidth> coordinates_;
};

}  // namespace qstride::kernels::cpu
