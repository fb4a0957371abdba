// Takes a batch through a channel. As a rule that is one more gate for the scheduler: the passes
// must first catch up only if an event is in doubt, or if the new branches outnumber the free rows.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "simulator/branch/batch.h"
#include "simulator/branch/route.h"
#include "simulator/branch/variants.h"

namespace qstride::branch {

// The batch's place is at the channel in all calls.
class Jumper {
 public:
  Jumper(const Route& route, Backlog& backlog, const Dice& dice, const kernels::Poll& poll)
      : route_(route), backlog_(backlog), dice_(dice), poll_(poll) {}

  // Draws the outcomes, unless that is done. False if catch_up() must come before describe().
  bool draw(Batch& batch, const ChannelOp& op);

  // Once the state has had all gates before the channel.
  void catch_up(Batch& batch, const ChannelOp& op);

  // Fills in the gate, unless no row needs one.
  bool describe(Batch& batch, const ChannelOp& op, Variants& variants, Action& action) const;

 private:
  struct Event {
    std::size_t row = 0;
    std::size_t outcome = 0;
    Shot shot;
    double norm = 1;  // As Jump's.
  };

  void find_events(Batch& batch, const Unravelling& unravelling);
  void weigh(Batch& batch, const ChannelOp& op);
  void branch_out(Batch& batch);

  const Route& route_;
  Backlog& backlog_;
  const Dice& dice_;
  const kernels::Poll& poll_;
  std::vector<Event> events_;  // By row. Their shots are in no row until they are decided.
};

}  // namespace qstride::branch
