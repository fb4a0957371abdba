// How hard the planner tries. Planning is part of a run's time, so it follows the state's size.
#pragma once

#include <algorithm>
#include <cstdlib>

#include "kernels/pass.h"
#include "simulator/schedule/node_set.h"

namespace qstride::schedule {

inline int knob(const char* name, int fallback) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::atoi(text) : fallback;
}

struct Effort {
  Effort(const PassLimits& limits, int address_bits) {
    const int surplus = address_bits - limits.break_even_bits;
    tile_beam = 1 << std::clamp(surplus + knob("QS_TB", 0), 0, 6);
    block_beam = surplus < knob("QS_B0", -2) ? 0 : 1 << std::clamp(surplus + knob("QS_BB", 0), 0, 4);
    selectors = std::clamp(surplus + 1, std::min(knob("QS_MINSEL", 2), limits.selectors), limits.selectors);
    phases_as_selectors = surplus >= knob("QS_PAS", 3);
    window = address_bits <= limits.tile_bits ? knob("QS_W", 64) : surplus < 0 ? knob("QS_W2", 512) : NodeSet::kCapacity;
  }

  int tile_beam;
  int block_beam;  // Zero takes nodes in their order.
  int selectors;   // Each doubles the matrices that the host must make.
  bool phases_as_selectors;  // Spares the device tables, for more matrices.
  int window;
};

}  // namespace qstride::schedule
