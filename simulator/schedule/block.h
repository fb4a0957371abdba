// A block gathers the operations that become one step, and knows when it is full.
#pragma once

#include <span>
#include <vector>

#include "kernels/pass.h"
#include "kernels/subspace.h"
#include "simulator/schedule/operation.h"

namespace qstride::schedule {

// The directions that a block's operations move along, and the parities that they read. Parities
// that are neither its coordinates nor sums of them become the selectors of its matrix.
class BlockSpace {
 public:
  // `tile` holds the root of each cell bit, and outlives the block.
  BlockSpace(const PassLimits& limits, const Vectors& tile) : limits_(limits), tile_(tile) {}

  // Adds nothing, and returns false, if the block would pass its limits or have more than
  // `selectors` selectors.
  bool try_add(std::span<const Index> directions, std::span<const Parity> parities, int selectors);

  // A quick test that rules out most of what try_add() would refuse.
  bool has_room_for(std::span<const Index> directions) const;

  bool reads(Parity parity) const {
    parity &= ~kNegated;
    return (parity & ~watched_) == 0 && parities_.contains(parity);
  }

  // A basis as a Step has it, in the order of first use, padded if the limits ask for that.
  struct Axes {
    Basis directions;
    Vectors coordinates;
    Basis selectors;

    // The part of a parity that is constant along a column, without kNegated.
    Parity across(Parity parity) const;
  };
  Axes axes() const;

 private:
  bool within_limits(int selectors) const;

  const PassLimits& limits_;
  const Vectors& tile_;
  Subspace directions_;
  Subspace parities_;
  Parity watched_ = 0;  // Holds every bit of those parities.
};

// A block's work: the leading phases go to tables, the rest to its matrix, in order.
struct BlockContents {
  struct Factor {
    const Update* update = nullptr;
    const Phase* phase = nullptr;
    std::size_t choice = 0;

    bool has_slot() const { return update != nullptr && update->slot != Action::kNoSlot; }
    bool is_symbolic() const {
      return (phase != nullptr ? phase->turn : update->turn).is_symbolic();
    }
  };

  std::vector<const Phase*> leading;
  std::vector<Factor> factors;
};

}  // namespace qstride::schedule
