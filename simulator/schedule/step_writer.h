// Computes the matrices and the phase tables of blocks, and appends them to a pass as steps.
#pragma once

#include <span>
#include <vector>

#include "kernels/pass.h"
#include "simulator/schedule/block.h"
#include "simulator/schedule/open_block.h"
#include "simulator/schedule/placement.h"
#include "simulator/schedule/recipe.h"

namespace qstride::schedule {

class StepWriter {
 public:
  StepWriter(const PassLimits& limits, const Positions& positions, Pass& pass,
             std::vector<Complex>& numbers, std::vector<OpenBlock>& open,
             std::vector<Recipe>& recipes)
      : limits_(limits),
        positions_(positions),
        pass_(pass),
        numbers_(numbers),
        open_(open),
        recipes_(recipes) {}

  // One step, or several if the leading phases need more tables than a step has.
  void write_block(const BlockSpace::Axes& axes, const BlockContents& contents);

  // An update that fits no block, as it is.
  void write_alone(const Update& update);

 private:
  struct Table {
    Basis selectors;
    std::vector<const Phase*> phases;
  };

  std::vector<Table> group(const BlockSpace::Axes& axes,
                           std::span<const Phase* const> phases) const;
  Step& open_step(std::span<const Index> directions, std::span<const Parity> coordinates);
  Choice open_choice(std::span<const Parity> selectors) const;
  void write_table(const BlockSpace::Axes& axes, const Table& table, Step& step);
  void write_matrix(const BlockSpace::Axes& axes, std::span<const BlockContents::Factor> factors,
                    Step& step);

  const PassLimits& limits_;
  const Positions& positions_;
  Pass& pass_;
  std::vector<Complex>& numbers_;
  std::vector<OpenBlock>& open_;
  std::vector<Recipe>& recipes_;
};

}  // namespace qstride::schedule
