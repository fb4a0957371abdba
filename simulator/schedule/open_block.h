// A step whose matrix differs between the rows of a batch, kept so that it can be multiplied out
// again for each choice of its gates.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "simulator/schedule/block.h"

namespace qstride::schedule {

class OpenBlock {
 public:
  // `offset` is that of the step's matrix. Without axes, the step is its one factor as it is.
  OpenBlock(std::size_t offset, const std::optional<BlockSpace::Axes>& axes,
            std::span<const BlockContents::Factor> factors);

  std::size_t offset() const { return offset_; }

  // Those of its gates that have one.
  std::span<const int> slots() const { return slots_; }

  // Appends the step's matrices, where slots()[i] takes its matrix number choices[i].
  void append(std::span<const std::size_t> choices, std::vector<Complex>& out) const;

 private:
  std::size_t offset_;
  std::optional<BlockSpace::Axes> axes_;
  std::vector<Operation> operations_;
  std::vector<int> slots_;
};

}  // namespace qstride::schedule
