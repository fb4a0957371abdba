// The passes of a circuit for all values of its parameters, and the planner that keeps them.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

#include "circuits/outline.h"
#include "kernels/backend.h"
#include "simulator/schedule/scheduler.h"
#include "simulator/variational/angles.h"
#include "simulator/wires.h"

namespace qstride::gradient {
struct BackwardPlan;
}

namespace qstride::variational {

struct PlannedPass {
  kernels::Pass pass;
  kernels::Coefficients start;  // Final wherever no recipe has its offset.
  std::vector<schedule::Recipe> recipes;
};

struct Plan {
  // For a state that begins with the map `from`. The gates may have symbols.
  Plan(const schedule::Scheduler::Gates& gates, const kernels::PassLimits& planned_for,
       const schedule::QubitMap& from, const kernels::Poll& poll);

  kernels::PassLimits limits;
  std::vector<PlannedPass> passes;
  schedule::QubitMap map;  // After all passes.

  // The latest that a gradient has made to follow this one.
  mutable std::atomic<std::shared_ptr<const gradient::BackwardPlan>> backward;
};

// What an ansatz knows of its circuit, whatever the values. Many threads may share one.
class Planner {
 public:
  explicit Planner(const Ansatz& ansatz);

  const Outline& outline() const { return outline_; }
  const Wires& wires() const { return wires_; }
  const Angles& angles() const { return angles_; }

  // Whether the circuit is static, and short enough for a whole plan to be held in memory.
  bool can_plan() const;

  // From |0...0>. The latest few are kept.
  std::shared_ptr<const Plan> plan(const kernels::PassLimits& limits, int address_bits,
                                   const kernels::Poll& poll) const;

 private:
  const Circuit& circuit_;
  Outline outline_;
  Wires wires_;
  Angles angles_;
  mutable std::mutex mutex_;
  mutable std::vector<std::shared_ptr<const Plan>> plans_;  // The latest to be used is the last.
};

}  // namespace qstride::variational
