#include "simulator/gradient/costate.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "kernels/probe.h"
#include "simulator/readout.h"
#include "simulator/schedule/placement.h"

namespace qstride::gradient {
namespace {

using namespace kernels;  // NOLINT(google-build-using-namespace)

constexpr std::size_t kMostStepsInPass = 128;
constexpr int kFewestSelectors = 3;  // The strings of a double excitation need so many.

// These keep planning linear in the number of terms.
constexpr std::size_t kGroupsTriedForTerm = 64;
constexpr std::size_t kGroupsTriedForPass = 4096;

constexpr std::size_t kEntries = 4;  // Of a matrix.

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
        terms.push_back({i, term.weight, *found});
      }
    }
  }
  std::vector<Group> waiting =
      group(std::move(terms), std::max(limits.table_selectors, kFewestSelectors));
  do {
    add_stage(waiting, map.size(), limits);
  } while (!waiting.empty());
  stages_.front().pass.live_bits = live_bits;
}

std::vector<Costate::Group> Costate::group(std::vector<Term> terms, int most_selectors) const {
  std::ranges::stable_sort(terms, {}, [](const Term& term) { return term.correlation.direction; });
  std::vector<Group> groups;
  for (Term& term : terms) {
    const auto [direction, sign] = term.correlation;
    // Along the step this stays what the sign is at psi's end.
    const Parity selector = (sign & ~kNegated) ^ (flips(sign, direction) ? side_ : 0);
    Group* chosen = nullptr;
    for (std::size_t back = 1; back <= std::min(groups.size(), kGroupsTriedForTerm); ++back) {
      Group& other = groups[groups.size() - back];
      if (other.direction != direction) break;
      const bool is_free = other.selectors.expand(selector).remainder == 0;
      if (is_free || other.selectors.size() < most_selectors) chosen = &other;
      if (is_free) break;
    }
    if (chosen == nullptr) (chosen = &groups.emplace_back())->direction = direction;
    term.sign = chosen->selectors.add(selector) | (sign & kNegated);
    chosen->terms.push_back(term);
  }
  return groups;
}

// Takes groups from the back, as long as their directions fit one tile.
void Costate::add_stage(std::vector<Group>& waiting, int address_bits, const PassLimits& limits) {
  Stage& stage = stages_.emplace_back();
  Subspace tile(unit_vectors(limits.run_bits));
  tile.add(across_);
  std::vector<Group> passed_over;
  for (; !waiting.empty() && stage.groups.size() < kMostStepsInPass &&
         passed_over.size() < kGroupsTriedForPass;
       waiting.pop_back()) {
    const Index direction = waiting.back().direction;
    const bool fits = tile.dimension() < limits.tile_bits || tile.contains(direction);
    if (fits) tile.add(direction);
    (fits ? stage.groups : passed_over).push_back(std::move(waiting.back()));
  }
  std::move(passed_over.rbegin(), passed_over.rend(), std::back_inserter(waiting));
  for (int j = 0; tile.dimension() < limits.tile_bits; ++j) tile.add(bit(j));

  const schedule::Positions positions = schedule::Placement(address_bits).open(tile, stage.pass);
  stage.pass.unitary = false;
  for (const Group& group : stage.groups) {
    Step& step = stage.pass.steps.emplace_back();
    step.directions.push_back(positions.direction(group.direction ^ across_));
    step.coordinates.push_back(positions.parity(side_));
    step.has_matrix = true;
    step.matrix.offset = stage.numbers;
    for (const Parity selector : group.selectors.vectors()) {
      step.matrix.selectors.push_back(positions.parity(selector));
    }
    stage.numbers += kEntries << group.selectors.size();
  }
}

std::size_t Costate::most_numbers() const {
  return std::ranges::max_element(stages_, {}, &Stage::numbers)->numbers;
}

// A string whose correlation is imaginary is -i times its sign.
void Costate::write_numbers(const Stage& stage, std::span<const double> weights, double scale,
                            Complex* out) {
  for (const Group& group : stage.groups) {
    for (Index choice = 0; choice < bit(group.selectors.size()); ++choice) {
      Complex sum = 0;
      for (const Term& term : group.terms) {
        const double weight = weights[term.observable] * term.weight;
        const double part = value_at(term.sign, choice) ? -weight : weight;
        sum += flips(term.correlation.sign, group.direction) ? Complex(0, -part) : Complex(part, 0);
      }
      out = std::ranges::copy(std::array<Complex, kEntries>{1, 0, sum / scale, 1}, out).out;
    }
  }
}

std::vector<Costate::Written> Costate::write(Backend& backend, std::size_t rows,
                                             std::span<const double> weights,
                                             const Poll& poll) const {
  const std::size_t distinct = weights.size() == observables_ ? 1 : rows;
  const auto weights_of = [&](std::size_t row) {
    return weights.subspan(row % distinct * observables_, observables_);
  };
  std::vector<Written> written(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    double bound = 0;
    for (std::size_t i = 0; i < observables_; ++i) {
      bound += std::abs(weights_of(row)[i]) * bounds_[i];
      written[row].value += weights_of(row)[i] * constants_[i];
    }
    if (!std::isfinite(bound)) {
      throw InputError("the weights of the observables add up to more than a double holds");
    }
    if (bound > 0) written[row].scale = bound;
  }
  Coefficients numbers;
  std::vector<double> overlaps(rows);
  for (const Stage& stage : stages_) {
    poll(0);
    numbers.row_stride = distinct == 1 ? 0 : stage.numbers;
    numbers.values.resize(distinct * stage.numbers);
    for (std::size_t row = 0; row < distinct; ++row) {
      write_numbers(stage, weights_of(row), written[row].scale,
                    numbers.values.data() + row * stage.numbers);
    }
    if (&stage != &stages_.back()) {
      backend.run(stage.pass, numbers, poll);
    } else {
      const Probe overlap{stage.pass.steps.size(), {across_, 0}};
      run_probed(backend, stage.pass, numbers, {&overlap, 1}, rows, overlaps, poll);
    }
  }
  for (std::size_t row = 0; row < rows; ++row) {
    written[row].value += written[row].scale * (overlaps[row] / 2);
  }
  return written;
}

}  // namespace qstride::gradient
