// How hard the planner tries. Planning is part of a run's time, so it follows the state's size.
#pragma once

#include <algorithm>

#include "kernels/pass.h"
#include "simulator/schedule/node_set.h"

namespace qstride::schedule {

struct Effort {
  Effort(const kernels::PassLimits& limits, int address_bits) {
    const int surplus = address_bits - limits.break_even_bits;
    window = address_bits <= limits.tile_bits ? 32 : NodeSet::kCapacity;
    tile_beam = 1 << std::clamp(surplus - 1, 0, 6);
    block_beam = surplus < -2 ? 0 : 1 << std::clamp(surplus - 1, 0, 2);
    selectors = std::clamp(surplus + 1, 1, limits.selectors);
    table_selectors = limits.table_selectors - (limits.pad_blocks && surplus < 0 ? 1 : 0);
    phases_as_selectors = limits.pad_blocks && surplus >= 3;
    schmidt_forms = limits.block_width == 2 && surplus >= -1;
  }

  int window;
  int tile_beam;
  int block_beam;  // Zero takes nodes in their order.
  // What fusing may give a block. Each doubles the matrices that the host must make.
  int selectors;
  int table_selectors;  // Likewise, of each table.
  // Whether selectors are spent to spare the device a block's tables. A narrow block is better off
  // with them, since a phase would make a real matrix complex.
  bool phases_as_selectors;
  // Whether dense two-qubit gates are put into a cheaper form, which only a block of one keeps.
  bool schmidt_forms;
};

}  // namespace qstride::schedule
