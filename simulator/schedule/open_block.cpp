#include "simulator/schedule/open_block.h"

#include <variant>

#include "simulator/schedule/block_matrix.h"

namespace qstride::schedule {

OpenBlock::OpenBlock(std::size_t offset, const std::optional<BlockSpace::Axes>& axes,
                     std::span<const BlockContents::Factor> factors)
    : offset_(offset), axes_(axes) {
  operations_.reserve(factors.size());
  for (const BlockContents::Factor& factor : factors) {
    if (factor.phase != nullptr) {
      operations_.emplace_back(*factor.phase);
    } else {
      operations_.emplace_back(*factor.update);
      if (factor.has_slot()) slots_.push_back(factor.update->slot);
    }
  }
}

void OpenBlock::append(std::span<const std::size_t> choices, std::vector<Complex>& out) const {
  std::vector<BlockContents::Factor> factors;
  factors.reserve(operations_.size());
  auto choice = choices.begin();
  for (const Operation& operation : operations_) {
    BlockContents::Factor& factor = factors.emplace_back();
    factor.update = std::get_if<Update>(&operation);
    factor.phase = std::get_if<Phase>(&operation);
    if (factor.has_slot()) factor.choice = *choice++;
  }
  if (axes_) return append_matrices(*axes_, factors, out);
  const std::span<const Complex> matrices = factors[0].update->chosen(factors[0].choice);
  out.insert(out.end(), matrices.begin(), matrices.end());
}

}  // namespace qstride::schedule
