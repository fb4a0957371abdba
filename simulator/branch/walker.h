// Follows a circuit's control flow for a batch, for as long as all of its rows agree. So gates fuse
// across conditions, loops and channels.
#pragma once

#include <cstddef>
#include <vector>

#include "simulator/branch/batch.h"
#include "simulator/branch/jumper.h"
#include "simulator/branch/route.h"

namespace qstride::branch {

class Walker {
 public:
  Walker(const Route& route, Jumper& jumper, const kernels::Poll& poll)
      : route_(route),
        jumper_(jumper),
        poll_(poll),
        values_(route.circuit().parameter_values({})) {}

  // Moves the batch past its next gate. False at the end, at an op that needs the state, and where
  // the batch must part ways.
  bool next_gate(Batch& batch, Variants& variants, Action& action) const;

  // Takes the shots out of the batch, in groups that can each go on.
  std::vector<Child> part_ways(Batch& batch) const;

 private:
  bool step(Batch& batch, Variants& variants, Action& action, bool& is_gate) const;
  bool iterate(Place& place, std::size_t start) const;
  bool agrees(const Batch& batch, std::size_t row) const;

  const Route& route_;
  Jumper& jumper_;
  const kernels::Poll& poll_;
  const Parameters values_;
};

}  // namespace qstride::branch
