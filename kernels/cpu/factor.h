// The matrix and the tables of a sweep, as functions of the set, the place and the lane.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "kernels/cpu/column_frame.h"
#include "kernels/cpu/compile.h"
#include "kernels/subspace.h"

namespace qstride::kernels::cpu {

inline constexpr int kMaxPlaces = 1 << kMaxSweepWidth;
inline constexpr int kMaxKeys = kMaxFusedWidth + kMaxSelectors;

// Finds an amplitude's number in a table, or its row in a matrix. That index is the value of the
// keys (the coordinates, then the selectors), and so a sum of parts for the set, place and lane.
struct Factor {
  const Complex* values;
  Index constant;
  ShortList<Index, kMaxKeys> keys;       // What varies of each key between columns of packs.
  std::array<Index, kMaxKeys> set_bits;  // The keys that each bit of the set flips.
  std::array<Index, kMaxPlaces> places;
  std::array<Index, kMaxLanes> lanes;

  // Nothing is set before this, so that a step pays only for the factors that it has.
  void describe(const Source& source, const Step& step, const Choice& choice,
                const ColumnFrame& frame) {
    values = source.values + choice.offset;
    constant = 0;
    set_bits = {};
    ShortList<Parity, kMaxKeys> parities;
    parities.append(step.coordinates);
    parities.append(choice.selectors);
    for (const Parity parity : parities) {
      const Parity key = frame.at_first_cell(parity);
      constant |= Index{value_at(key, source.first_position)} << keys.size();
      keys.push_back(key & low_bits(source.pass.address_bits));
    }
    const auto extend = [&](auto& sums, int j, Index direction) {
      extend_sums(sums, j, flips(parities, direction));
    };
    places[0] = lanes[0] = 0;
    for (int j = 0; j < frame.directions().size(); ++j) extend(places, j, frame.directions()[j]);
    for (int j = 0; j < frame.layout().lane_bits(); ++j) extend(lanes, j, bit(j));
  }

  Index index(Index set) const { return constant ^ combine(set_bits, set); }

  // Of a matrix of the widest sweep, in lane 0 of set 0.
  Complex entry(Index row, Index column) const {
    return values[(constant ^ places[row]) << kMaxSweepWidth |
                  ((constant ^ places[column]) & low_bits(kMaxSweepWidth))];
  }

  // Of a table.
  Complex at(Index set, Index place, Index lane) const {
    return values[index(set) ^ places[place] ^ lanes[lane]];
  }
};

// Factors that are multiplied beforehand. The values of a basis of their keys number the sets.
class Product {
 public:
  bool empty() const { return factors_.empty(); }
  const Vectors& set_bits() const { return basis_.vectors(); }
  std::span<const Factor* const> factors() const { return factors_; }

  // Takes a factor unless the sets would grow in number, to more than 2^max_bits.
  bool join(Factor& factor, int max_bits) {
    if (!empty()) {
      Subspace joint(set_bits());
      for (const Index key : factor.keys) joint.add(key);
      if (joint.dimension() > std::max(max_bits, basis_.size())) return false;
    }
    for (int k = 0; k < factor.keys.size(); ++k) {
      for (Index bits = basis_.add(factor.keys[k]); bits != 0; bits &= bits - 1) {
        factor.set_bits[std::countr_zero(bits)] |= bit(k);
      }
    }
    factors_.push_back(&factor);
    return true;
  }

 private:
  Basis basis_;
  ShortList<const Factor*, kMaxTables + 1> factors_;
};

}  // namespace qstride::kernels::cpu
