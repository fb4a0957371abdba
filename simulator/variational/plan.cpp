#include "simulator/variational/plan.h"

#include <algorithm>
#include <utility>

#include "simulator/variational/symbolic_gates.h"

namespace qstride::variational {
namespace {

// A plan takes about a kilobyte a gate.
constexpr std::size_t kMostPlannedGates = 200'000;
constexpr std::size_t kMostKeptPlans = 4;

}  // namespace

Plan::Plan(const schedule::Scheduler::Gates& gates, const kernels::PassLimits& planned_for,
           const schedule::QubitMap& from, const kernels::Poll& poll)
    : limits(planned_for), map(from) {
  schedule::Scheduler scheduler(gates, limits, from);
  while (scheduler.advance()) {
    if (poll) poll(0);
    passes.push_back({scheduler.pass(), scheduler.coefficients(), std::move(scheduler.recipes())});
  }
  map = scheduler.map();
}

Planner::Planner(const Ansatz& ansatz)
    : circuit_(ansatz.circuit()),
      outline_(circuit_),
      wires_(circuit_.num_qubits()),
      angles_(ansatz) {
  wires_.add(circuit_);
}

bool Planner::can_plan() const {
  return outline_.is_static() && circuit_.num_gates() <= kMostPlannedGates;
}

std::shared_ptr<const Plan> Planner::plan(const kernels::PassLimits& limits, int address_bits,
                                          const kernels::Poll& poll) const {
  const auto suits = [&](const std::shared_ptr<const Plan>& plan) {
    return plan->limits == limits && plan->map.size() == address_bits;
  };
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = std::ranges::find_if(plans_, suits); found != plans_.end()) {
      std::rotate(found, found + 1, plans_.end());
      return plans_.back();
    }
  }
  // No lock is held meanwhile, since `poll` may wait for a thread that wants a plan too.
  auto plan = std::make_shared<const Plan>(SymbolicGates(circuit_, wires_, angles_), limits,
                                           schedule::QubitMap(address_bits), poll);
  const std::scoped_lock lock(mutex_);
  std::erase_if(plans_, suits);
  if (plans_.size() == kMostKeptPlans) plans_.erase(plans_.begin());
  return plans_.emplace_back(std::move(plan));
}

}  // namespace qstride::variational
