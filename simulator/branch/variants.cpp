#include "simulator/branch/variants.h"

#include <algorithm>
#include <map>
#include <utility>

namespace qstride::branch {

int Variants::add_slot(std::vector<std::size_t> choices) {
  slots_.push_back(std::move(choices));
  return static_cast<int>(slots_.size()) - 1;
}

// A row is needed by any slot that was added after it: there it or its parent may differ.
void Variants::prepare(Statevector& state, schedule::Scheduler& scheduler) {
  const int live_bits = scheduler.pass().live_bits;
  for (const schedule::OpenBlock& block : scheduler.open_blocks()) {
    for (const int slot : block.slots()) {
      for (; in_use_ < slots_[slot].size(); ++in_use_) {
        if (live_bits > 0)
          state.backend->copy_row(in_use_, state.row(parents_[in_use_]), live_bits);
      }
    }
  }
  state.backend->use_rows(in_use_);
  kernels::Coefficients& coefficients = scheduler.coefficients();
  for (const schedule::OpenBlock& block : scheduler.open_blocks()) patch(block, coefficients);
  std::ranges::sort(coefficients.patches, {}, &kernels::Patch::row);
}

void Variants::patch(const schedule::OpenBlock& block, kernels::Coefficients& coefficients) {
  std::map<std::vector<std::size_t>, kernels::Patch> made;
  std::vector<std::size_t> choices;
  for (std::size_t row = 0; row < in_use_; ++row) {
    choices.clear();
    for (const int slot : block.slots()) {
      std::vector<std::size_t>& of_rows = slots_[slot];
      if (row == of_rows.size()) of_rows.push_back(of_rows[parents_[row]]);
      choices.push_back(of_rows[row]);
    }
    if (std::ranges::max(choices) == 0) continue;
    const auto [entry, is_new] = made.try_emplace(choices);
    kernels::Patch& patch = entry->second;
    if (is_new) {
      patch.offset = block.offset();
      patch.from = coefficients.patch_values.size();
      block.append(choices, coefficients.patch_values);
      patch.count = coefficients.patch_values.size() - patch.from;
    }
    patch.row = row;
    coefficients.patches.push_back(patch);
  }
  for (const int slot : block.slots()) slots_[slot] = std::vector<std::size_t>();
}

}  // namespace qstride::branch
