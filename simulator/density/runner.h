// Takes one branch of a density matrix through a circuit, from one split to the next.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "circuits/circuit.h"
#include "circuits/classical/classical.h"
#include "circuits/outline.h"
#include "simulator/density/doubler.h"
#include "simulator/density/liveness.h"
#include "simulator/density/pool.h"

namespace qstride::density {

struct Place {
  std::size_t op = 0;
  std::size_t entry = 0;       // Of the qubits of a measurement.
  std::size_t iterations = 0;  // Of all loops.
};

struct Branch {
  Matrix matrix;
  Classical classical;
  Place place{};
  std::optional<Action> owed{};  // By its last split. It joins the next pass.
};

// What the parts of a run share.
struct Job {
  const Circuit& circuit;
  const Outline& outline;
  const Wires& wires;
  int threads = 0;
  Progress progress{};
  const InitialState* initial = nullptr;
  std::size_t passes = 0;
};

class Runner {
 public:
  Runner(Job& job, Goal goal);

  const Liveness& liveness() const { return liveness_; }

  // The next calls do the share of the run from `first` to `last`.
  void cover(double first, double last);
  const kernels::Poll& poll() const { return poll_; }

  // Goes on up to a split or the end, or to a quiet place if asked. Returns whether at a split.
  bool advance(Branch& branch, bool until_quiet = false);

  // Does only what the branch owes.
  void pay(Branch& branch);

  // At a split, the trace that each outcome would have.
  std::vector<double> weigh(const Branch& branch) const;

  // Moves past a split. For shots the trace is brought back towards 1, and for an average it
  // becomes `weight`.
  void choose(Branch& branch, std::size_t outcome, double weight) const;

 private:
  bool step(Branch& branch);
  void run(Branch& branch, const schedule::Scheduler::Gates& gates);

  Job& job_;
  const Goal goal_;
  const Liveness liveness_;
  Doubler doubler_;
  double first_ = 0;
  double last_ = 1;
  double done_ = 0;
  const kernels::Poll poll_;
};

}  // namespace qstride::density
