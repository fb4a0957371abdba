// Fuses the nodes of one pass, with the phases that they need, into blocks.
#pragma once

#include <vector>

#include "kernels/pass.h"
#include "simulator/schedule/block.h"
#include "simulator/schedule/effort.h"
#include "simulator/schedule/placement.h"
#include "simulator/schedule/search.h"
#include "simulator/schedule/step_writer.h"
#include "simulator/schedule/window.h"

namespace qstride::schedule {

// Whatever it writes, it marks as finished in the window.
class Fuser {
 public:
  Fuser(Window& window, Search& search, const PassLimits& limits, const Effort& effort,
        const Positions& positions, StepWriter& writer)
      : window_(window),
        search_(search),
        limits_(limits),
        effort_(effort),
        positions_(positions),
        writer_(writer) {}

  void write_nodes(std::vector<int> nodes);

  // Writes every phase that waits for no node.
  void write_loose_phases();

 private:
  bool write_block(std::vector<int>& nodes);
  bool admit(int node, BlockSpace& space);
  void write_alone(int node);
  void write_leading();
  void close(BlockSpace& space);
  const Phase* take(int term);

  Window& window_;
  Search& search_;
  const PassLimits& limits_;
  const Effort& effort_;
  const Positions& positions_;
  StepWriter& writer_;

  std::vector<int> terms_;  // Those that can run in this pass and have not.
  NodeSet members_;         // Of the open block.
  BlockContents contents_;
  std::vector<Parity> parities_;  // Scratch.
};

}  // namespace qstride::schedule
