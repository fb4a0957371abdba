#include "simulator/gradient/costate.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "kernels/backend.h"
#include "simulator/readout.h"
#include "simulator/schedule/block_matrix.h"

namespace qstride::gradient {
namespace {

using namespace kernels;  // NOLINT(google-build-using-namespace)

constexpr std::size_t kMostStepsInPass = 128;
constexpr int kFewestSelectors = 3;  // The strings of a double excitation need so many.

// These keep planning linear in the number of terms.
constexpr std::size_t kStepsTriedForTerm = 64;
constexpr std::size_t kTermsPassedOver = 16384;

// Blocks for tensor cores have many numbers, which only a large state repays.
PassLimits limits_of_steps(PassLimits limits, int address_bits) {
  if (limits.pad_blocks && address_bits >= limits.break_even_bits) return limits;
  limits.pad_blocks = false;
  limits.block_width = 1;
  limits.selectors = limits.tile_selectors = std::max(limits.table_selectors, kFewestSelectors);
  return limits;
}

}  // namespace

Costate::Costate(std::span<const Observable> observables, const Wires& wires, int side,
                 const schedule::QubitMap& map, int live_bits, const PassLimits& limits)
    : observables_(observables.size()),
      across_(map.directions[side]),
      side_(map.parities[side]),
      constants_(observables_),
      bounds_(observables_) {
  std::vector<Term> terms;
  for (std::size_t i = 0; i < observables_; ++i) {
    for (const PauliTerm& term : observables[i].terms()) {
      const auto found = correlation_of(term, map, wires);
      if (!found) continue;
      if (found->direction == 0 && (found->sign & ~kNegated) == 0) {
        constants_[i] += found->sign == 0 ? term.weight : -term.weight;
      } else {
        bounds_[i] += std::abs(term.weight);
        terms.push_back({i,
                         term.weight,
                         {found->direction ^ across_, found->sign},
                         flips(found->sign, found->direction)});
      }
    }
  }
  std::ranges::stable_sort(terms, std::greater(),
                           [&](const Term& term) { return term.correlation.direction ^ across_; });
  do {
    add_stage(terms, map.size(), limits_of_steps(limits, map.size()));
  } while (!terms.empty());
  stages_.front().pass.live_bits = live_bits;
}

// Takes terms from the back, as long as their directions fit one tile.
void Costate::add_stage(std::vector<Term>& waiting, int address_bits, const PassLimits& limits) {
  Pass& pass = stages_.emplace_back().pass;
  Subspace tile(unit_vectors(limits.run_bits));
  tile.add(across_);
  for (std::size_t back = 1; back <= std::min(waiting.size(), kTermsPassedOver); ++back) {
    if (tile.dimension() == limits.tile_bits) break;
    tile.add(waiting[waiting.size() - back].correlation.direction);
  }
  for (int j = 0; tile.dimension() < limits.tile_bits; ++j) tile.add(bit(j));
  const schedule::Positions positions = schedule::Placement(address_bits).open(tile, pass);
  pass.unitary = false;
  pass.bounded = true;

  std::vector<schedule::BlockSpace> spaces;
  std::vector<std::vector<Term>> members;
  const auto join = [&](const Term& term) {
    const std::array direction{term.correlation.direction};
    const std::array parities{side_, term.correlation.sign};
    const std::size_t oldest = spaces.size() - std::min(spaces.size(), kStepsTriedForTerm);
    const auto first_that = [&](auto suits) {
      return std::find_if(spaces.begin() + static_cast<std::ptrdiff_t>(oldest), spaces.end(),
                          [&](schedule::BlockSpace& space) {
                            return space.has_room_for(direction) && suits(space) &&
                                   space.try_add(direction, parities, limits.selectors);
                          });
    };
    auto space = first_that([&](const auto& each) { return each.reads(term.correlation.sign); });
    if (space == spaces.end()) space = first_that([](const auto& /*each*/) { return true; });
    const auto index = static_cast<std::size_t>(space - spaces.begin());
    if (index == kMostStepsInPass) return false;
    if (index == spaces.size()) {
      spaces.emplace_back(limits, positions.tile()).try_add(direction, parities, limits.selectors);
      members.emplace_back();
    }
    members[index].push_back(term);
    return true;
  };
  std::vector<Term> passed_over;
  for (; !waiting.empty() && passed_over.size() < kTermsPassedOver; waiting.pop_back()) {
    const Term& term = waiting.back();
    if (!tile.contains(term.correlation.direction) || !join(term)) passed_over.push_back(term);
  }
  waiting.insert(waiting.end(), passed_over.rbegin(), passed_over.rend());
  for (std::size_t i = 0; i < spaces.size(); ++i) {
    add_step(spaces[i].axes(), members[i], positions);
  }
}

// Each term adds to the lines of lambda. A string whose correlation is imaginary is -i times its
// sign at psi's end.
void Costate::add_step(const schedule::BlockSpace::Axes& axes, std::span<const Term> terms,
                       const schedule::Positions& positions) {
  variational::PlannedPass& stage = stages_.back();
  Step& step =
      stage.pass.steps.emplace_back(positions.step(axes.directions.vectors(), axes.coordinates));
  step.has_matrix = true;
  step.matrix = positions.choice(axes.selectors.vectors(), stage.start.values.size());
  append_matrices(axes, {}, stage.start.values);
  Recipe& recipe =
      stage.recipes.emplace_back(Recipe{step.matrix.offset, step.width(), axes.selectors.size()});
  const Parity side = over_entries(side_, axes, axes.selectors);
  for (const auto& [observable, weight, correlation, imaginary] : terms) {
    const auto [direction, sign] = correlation;
    const double part = weight == 0 ? 0 : weight / bounds_[observable];
    recipe.add({.kind = Factor::Kind::kShear,
                .imaginary = imaginary,
                .guards = 1,
                .symbol = static_cast<int>(observable),
                .direction = line_mask(axes.directions.expand(direction).selection),
                .sign = line_mask(over_entries(sign, axes, axes.selectors)),
                .rate = flips(sign, direction) != imaginary ? -part : part},
               {&side, 1});
  }
}

const double* Costate::write(variational::ChunkWorker& worker, const double* weights,
                             const Poll& poll) const {
  variational::Tables& tables = worker.tables;
  const Weigh weigh{bounds_, weights, tables.work(1), tables.work(observables_)};
  tables.run(weigh);
  const variational::SymbolRows shares{{weigh.shares, observables_},
                                       tables.range().count,
                                       worker.state.backend->calculator() != nullptr};
  for (const variational::PlannedPass& stage : stages_) {
    poll(0);
    worker.state.backend->run(stage.pass, worker.binder.bind(stage, shares), poll);
  }
  return weigh.scales;
}

const double* Costate::write_alone(variational::ChunkWorker& worker, double* values,
                                   std::size_t stride, const Poll& poll) const {
  variational::Tables& tables = worker.tables;
  const Weigh weigh{bounds_, nullptr, tables.work(1), tables.work(1)};
  tables.run(weigh);
  const double whole = 1;
  const Sums overlaps{tables.work(1), tables.range().count};
  for (const variational::PlannedPass& stage : stages_) {
    poll(0);
    const Coefficients& numbers = worker.binder.bind(stage, {{&whole, 1}});
    if (&stage != &stages_.back()) {
      worker.state.backend->run(stage.pass, numbers, poll);
    } else {
      const Probe overlap{stage.pass.steps.size(), {across_, 0}};
      worker.state.backend->run_probed(stage.pass, numbers, {&overlap, 1}, overlaps.block(0, 1),
                                       poll);
    }
  }
  const KeptLists<AddUp::Addend> half(1, {{0, {{0, 1, 0}, bounds_[0] / 2}}});
  tables.run(AddUp{half.view(), overlaps, values, stride, constants_[0]});
  return weigh.scales;
}

}  // namespace qstride::gradient
