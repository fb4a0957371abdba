#include "simulator/schedule/step_writer.h"

#include <algorithm>
#include <utility>

#include "kernels/cpu/pages.h"
#include "simulator/schedule/block_matrix.h"

namespace qstride::schedule {

void StepWriter::write_block(const BlockSpace::Axes& axes, const BlockContents& contents) {
  const std::vector<Table> tables = group(axes, contents.leading);
  const std::size_t per_step =
      std::min(kMaxTables, kMaxTableSelectorsPerStep / limits_.table_selectors);
  std::span<const Table> rest = tables;
  do {
    Step& step = open_step(axes.directions.vectors(), axes.coordinates);
    const std::size_t count = std::min(rest.size(), per_step);
    for (const Table& table : rest.first(count)) write_table(axes, table, step);
    rest = rest.subspan(count);
    // A padded step is fastest with a matrix, even the identity.
    if (rest.empty() && !contents.factors.empty()) {
      write_matrix(axes, contents.factors, step);
    } else if (limits_.pad_blocks) {
      write_matrix({axes.directions, axes.coordinates, {}}, {}, step);
    }
  } while (!rest.empty());
}

void StepWriter::write_alone(const Update& update) {
  Step& step = open_step(update.directions(), update.coordinates());
  for (const Parity guard : update.guards()) step.guards.push_back(positions_.parity(guard));
  step.has_matrix = true;
  step.matrix = open_choice(update.selectors());
  if (!update.lent.empty()) {
    step.matrix.lent = update.lent.data();
    return;
  }
  if (update.turn.is_symbolic()) {
    recipes_.push_back(lone_recipe(update, step.matrix.offset));
    const Index size = bit(update.width);
    for (Index i = 0; i < update.matrices.size(); ++i) {
      numbers_.emplace_back(i / size % size == i % size ? 1 : 0);
    }
    return;
  }
  kernels::cpu::reserve_more(numbers_, update.chosen(0).size());
  numbers_.insert(numbers_.end(), update.chosen(0).begin(), update.chosen(0).end());
  if (const BlockContents::Factor factor{.update = &update}; factor.has_slot()) {
    open_.emplace_back(step.matrix.offset, std::nullopt, std::span(&factor, 1));
  }
}

std::vector<StepWriter::Table> StepWriter::group(const BlockSpace::Axes& axes,
                                                 std::span<const Phase* const> phases) const {
  // Phases that are constant over a tile, but for the column, go first and so share tables: a
  // kernel looks such a table up once, not once a column.
  std::vector<Table> tables;
  for (const bool varies : {false, true}) {
    for (const Phase* phase : phases) {
      const Parity selector = axes.across(phase->parity);
      if ((flips(positions_.tile(), selector) != 0) != varies) continue;
      auto table = std::ranges::find_if(tables, [&](const Table& candidate) {
        return candidate.selectors.expand(selector).remainder == 0;
      });
      if (table == tables.end()) {
        if (tables.empty() || tables.back().selectors.size() == limits_.table_selectors) {
          tables.emplace_back();
        }
        table = tables.end() - 1;
        table->selectors.add(selector);
      }
      table->phases.push_back(phase);
    }
  }
  return tables;
}

Step& StepWriter::open_step(std::span<const Index> directions,
                            std::span<const Parity> coordinates) {
  return pass_.steps.emplace_back(positions_.step(directions, coordinates));
}

Choice StepWriter::open_choice(std::span<const Parity> selectors) const {
  return positions_.choice(selectors, numbers_.size());
}

void StepWriter::write_table(const BlockSpace::Axes& axes, const Table& table, Step& step) {
  step.tables.push_back(open_choice(table.selectors.vectors()));
  const Index size = bit(axes.directions.size() + table.selectors.size());
  numbers_.resize(numbers_.size() + size, 1);
  const std::span<Complex> entries = std::span(numbers_).last(size);
  Recipe recipe{step.tables.back().offset, step.width(), table.selectors.size(), /*is_table=*/true};
  for (const Phase* phase : table.phases) {
    if (phase->turn.is_symbolic()) {
      add_factor(recipe, {.phase = phase}, axes, table.selectors);
      continue;
    }
    const Parity parity = over_entries(phase->parity, axes, table.selectors);
    // The parity is 1 at every entry, at none, or at one of each two that differ in its lowest bit.
    const Index pivot = parity & -parity & ~kNegated;
    for (Index i = 0; i < size; i = ((i | pivot) + 1) & ~pivot) {
      if (const Index entry = value_at(parity, i) ? i : i | pivot;
          pivot != 0 || value_at(parity, i)) {
        entries[entry] = times(entries[entry], phase->factor);
      }
    }
  }
  if (!recipe.factors.empty()) recipes_.push_back(std::move(recipe));
}

void StepWriter::write_matrix(const BlockSpace::Axes& axes,
                              std::span<const BlockContents::Factor> factors, Step& step) {
  step.has_matrix = true;
  step.matrix = open_choice(axes.selectors.vectors());
  const auto symbolic = std::ranges::find_if(factors, &BlockContents::Factor::is_symbolic);
  append_matrices(axes, {factors.begin(), symbolic}, numbers_);
  if (symbolic != factors.end()) {
    Recipe& recipe =
        recipes_.emplace_back(Recipe{step.matrix.offset, step.width(), axes.selectors.size()});
    for (const BlockContents::Factor& factor : std::span(symbolic, factors.end())) {
      add_factor(recipe, factor, axes, axes.selectors);
    }
  }
  if (std::ranges::any_of(factors, &BlockContents::Factor::has_slot)) {
    open_.emplace_back(step.matrix.offset, axes, factors);
  }
}

}  // namespace qstride::schedule
