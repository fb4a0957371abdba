// Takes one parcel of shots after another through the whole circuit.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "simulator/branch/average.h"
#include "simulator/branch/collapse.h"
#include "simulator/branch/walker.h"
#include "simulator/options.h"
#include "simulator/readout.h"

namespace qstride::branch {

// What the workers of a run share.
struct Job {
  Job(const Route& way, const RunOptions& options, std::uint64_t seed);

  const Route& route;
  const RunOptions& run;
  const Dice dice;
  const std::vector<int> measured;      // As sampled_qubits().
  const std::size_t words;              // Of a shot's record.
  std::vector<Observable> observables;  // Those of the run, if any, and then the norm.
  std::shared_ptr<std::uint64_t[]> records;
  std::atomic<std::uint64_t> finished = 0;
};

class Brancher {
 public:
  // It holds at most `states` batches of `rows`.
  Brancher(Job& job, const Engine& engine, std::size_t rows, std::size_t states,
           kernels::Poll poll);

  // Writes the records of the shots, and returns their average of each observable.
  std::vector<Average> run(std::span<const Shot> parcel);

  std::size_t passes() const { return passes_ + collapser_.passes(); }

 private:
  bool advance(Batch& batch);
  void record(const Batch& batch, const Readout& readout) const;
  void observe(const Batch& batch, const Readout& readout, std::span<Average> averages) const;

  Job& job_;
  const kernels::Poll poll_;
  std::size_t passes_ = 0;
  Backlog backlog_;
  Collapser collapser_;
  Jumper jumper_;
  const Walker walker_;
};

}  // namespace qstride::branch
