// Which outcomes matter later. Only those split a density matrix, and branches that differ in no
// such outcome any more can be added up again.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "circuits/circuit.h"
#include "circuits/classical/classical.h"
#include "circuits/outline.h"

namespace qstride::density {

// Shots need every classical bit at the end. An average needs none.
enum class Goal { kShots, kAverage };

class Liveness {
 public:
  // The circuit outlives it.
  Liveness(const Circuit& circuit, const Outline& outline, Goal goal);

  // Of an entry of a measurement, or entry 0 of a readout error.
  bool splits(std::size_t op, std::size_t entry) const { return splits_.contains({op, entry}); }
  std::size_t split_count() const { return splits_.size(); }

  // The most bits and variables that matter at once, right after a split.
  std::size_t most_live() const;

  // Whether nothing classical from before this op matters.
  bool is_quiet(std::size_t op) const { return quiet_[op]; }

  // All that matters of a branch right after a split.
  std::vector<std::uint64_t> key(std::size_t op, std::size_t entry,
                                 const Classical& classical) const;

 private:
  class Sweep;

  // A bit for each classical bit, and then for each variable.
  using Set = std::vector<std::uint64_t>;

  const Circuit& circuit_;
  std::map<std::pair<std::size_t, std::size_t>, Set> splits_;  // With what is live after each.
  std::vector<bool> quiet_;
};

}  // namespace qstride::density
