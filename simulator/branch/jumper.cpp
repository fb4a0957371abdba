#include "simulator/branch/jumper.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "simulator/readout.h"

namespace qstride::branch {
namespace {

// A shot's numbers at a channel, counted back from the end.
enum Draw : std::uint64_t { kOutcomeDraw = 1, kDoubtDraw, kWaitDraw, kDrawsOfAChannel = kWaitDraw };

// Operators shorten a state, and it is renormalised only where it has been weighed and found
// shorter than this. It cannot fade far in between: it is weighed at about the rate that it fades.
constexpr double kFaintNorm = 1.0 / 16;

// Keeps a matrix within the range of a half.
constexpr double kFaintestNorm = 0x1p-20;

double norm_to_restore(double norm) {
  return norm < kFaintNorm ? std::max(norm, kFaintestNorm) : 1;
}

}  // namespace

bool Jumper::draw(Batch& batch, const ChannelOp& op) {
  if (!batch.jumps.empty()) return true;
  const Unravelling& unravelling = route_.unravelling(op);
  batch.place.hazard += unravelling.hazard();
  batch.place.draws += kDrawsOfAChannel;
  if (batch.place.hazard <= batch.first_due) return true;
  find_events(batch, unravelling);
  if (std::ranges::count(events_, Unravelling::kInDoubt, &Event::outcome) > 0) return false;
  branch_out(batch);
  return batch.rows.size() <= backlog_.capacity();
}

void Jumper::find_events(Batch& batch, const Unravelling& unravelling) {
  const Place& place = batch.place;
  batch.first_due = std::numeric_limits<double>::infinity();
  for (std::size_t row = 0; row < batch.rows.size(); ++row) {
    Shots& shots = batch.rows[row].shots;
    for (; !shots.empty() && shots.front().due < place.hazard; shots.pop_back()) {
      std::pop_heap(shots.begin(), shots.end());
      Shot& shot = shots.back();
      shot.due = place.hazard + dice_.wait(place.draws - kWaitDraw, shot);
      batch.first_due = std::min(batch.first_due, shot.due);
      events_.push_back(
          {row, unravelling.outcome(dice_.uniform(place.draws - kOutcomeDraw, shot)), shot});
    }
    if (!shots.empty()) batch.first_due = std::min(batch.first_due, shots.front().due);
  }
}

void Jumper::weigh(Batch& batch, const ChannelOp& op) {
  const Unravelling& unravelling = route_.unravelling(op);
  const Statevector& state = *batch.state;
  const std::vector<PauliTerm> strings = unravelling.strings(op.qubits);
  state.backend->wait(poll_);
  const std::vector<double> values = Readout(*state.backend, state.map, route_.wires())
                                         .term_values(strings, events_.back().row + 1, poll_);
  std::vector<double> weights;
  for (std::size_t i = 0; i < events_.size(); ++i) {
    Event& event = events_[i];
    if (i == 0 || event.row != events_[i - 1].row) {
      weights = unravelling.weights(std::span(values).subspan(event.row * strings.size()));
    }
    if (event.outcome == Unravelling::kInDoubt) {
      event.outcome =
          unravelling.decide(weights, dice_.uniform(batch.place.draws - kDoubtDraw, event.shot));
    }
    event.norm =
        norm_to_restore(weights[event.outcome] / unravelling.operators()[event.outcome].ceiling);
  }
}

// The shots of a row that have one outcome become a new row, unless none has stayed in the old.
void Jumper::branch_out(Batch& batch) {
  std::ranges::stable_sort(events_, {},
                           [](const Event& event) { return std::pair(event.row, event.outcome); });
  for (std::size_t row = 0; row < batch.rows.size(); ++row) batch.jumps.push_back({row});
  std::size_t row = 0;
  for (std::size_t i = 0; i < events_.size(); ++i) {
    const Event& event = events_[i];
    if (i == 0 || event.row != events_[i - 1].row || event.outcome != events_[i - 1].outcome) {
      row = event.row;
      if (event.outcome != 0 && !batch.rows[row].shots.empty()) {
        batch.rows.push_back({batch.rows[row].classical, {}});
        row = batch.jumps.size();
        batch.jumps.emplace_back();
      }
      batch.jumps[row] = {event.row, event.outcome, event.norm};
    }
    Shots& shots = batch.rows[row].shots;
    shots.push_back(event.shot);
    std::push_heap(shots.begin(), shots.end());
  }
  events_.clear();
}

void Jumper::catch_up(Batch& batch, const ChannelOp& op) {
  if (!events_.empty()) {
    weigh(batch, op);
    branch_out(batch);
  }
  if (batch.rows.size() <= backlog_.capacity()) return;

  // Rows with many shots will branch again, and need the room of a batch of their own.
  std::size_t shots = 0;
  for (const Branch& row : batch.rows) shots += row.shots.size();
  std::vector<Child> children;
  for (std::size_t row = 0; row < batch.rows.size(); ++row) {
    const bool heavy = batch.rows[row].shots.size() * batch.rows.size() > shots;
    children.push_back({.parent = batch.jumps[row].parent,
                        .shots = std::move(batch.rows[row].shots),
                        .group = heavy ? 1U : 0U,
                        .outcome = batch.jumps[row].outcome,
                        .probability = batch.jumps[row].norm});
  }
  backlog_.split(batch, std::move(children), [](Batch& part, std::span<const Child> rows) {
    part.jumps.clear();
    for (const Child& row : rows) {
      part.jumps.push_back({part.jumps.size(), row.outcome, row.probability});
    }
  });
}

bool Jumper::describe(Batch& batch, const ChannelOp& op, Variants& variants, Action& action) const {
  const auto operators = route_.unravelling(op).operators();
  if (batch.jumps.empty() && operators[0].identity) return false;
  action.kind = Action::Kind::kMatrix;
  action.targets = op.qubits;
  action.controls.clear();
  route_.wires().rename(action);
  if (batch.jumps.empty()) {
    action.numbers = operators[0].matrix;
    action.unitary = operators[0].unitary;
    return true;
  }

  // The quiet operator comes first if any row takes it, since the first needs no patches.
  using Kind = std::pair<std::size_t, double>;
  const auto kind_of = [](const Jump& jump) { return Kind(jump.outcome, -jump.norm); };
  std::vector<Kind> kinds{kind_of(std::ranges::min(batch.jumps, {}, kind_of))};
  std::vector<std::size_t> choices;
  choices.reserve(batch.jumps.size());
  for (const Jump& jump : batch.jumps) {
    if (choices.size() == variants.rows()) variants.add_row(jump.parent);
    choices.push_back(std::ranges::find(kinds, kind_of(jump)) - kinds.begin());
    if (choices.back() == kinds.size()) kinds.push_back(kind_of(jump));
  }
  batch.jumps.clear();
  action.numbers.clear();
  for (const auto& [outcome, negated_norm] : kinds) {
    const double scale = 1 / std::sqrt(-negated_norm);
    for (const Complex entry : operators[outcome].matrix) action.numbers.push_back(entry * scale);
    action.unitary &= operators[outcome].unitary && scale == 1;
  }
  if (kinds.size() > 1) action.slot = variants.add_slot(std::move(choices));
  return true;
}

}  // namespace qstride::branch
