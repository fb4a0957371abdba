#include "simulator/branch/collapse.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "kernels/cpu/pages.h"
#include "simulator/branch/row_passes.h"
#include "simulator/readout.h"

namespace qstride::branch {
namespace {

double renormalising(const Child& child) { return 1 / std::sqrt(child.probability); }

// Gives each shot to the outcome that it draws. `ends` are the running sums of their probabilities.
void deal(const Shots& shots, std::span<const double> ends, Dice dice, std::uint64_t number,
          std::span<Shots> drawn) {
  std::vector<std::uint16_t> outcomes(shots.size());
  std::vector<std::size_t> counts(ends.size());
  for (std::size_t i = 0; i < shots.size(); ++i) {
    const double target = dice.uniform(number, shots[i]) * ends.back();
    // A search would mispredict a branch for every other toss of a coin.
    outcomes[i] = static_cast<std::uint16_t>(
        ends.size() == 2 ? (target < ends[0] ? 0 : 1)
                         : std::ranges::upper_bound(ends, target) - ends.begin());
    ++counts[outcomes[i]];
  }
  for (std::size_t outcome = 0; outcome < ends.size(); ++outcome)
    drawn[outcome].reserve(counts[outcome]);
  for (std::size_t i = 0; i < shots.size(); ++i) drawn[outcomes[i]].push_back(shots[i]);
  std::ranges::for_each(drawn, put_first_due_on_top);
}

}  // namespace

std::vector<double> Collapser::marginals(const Statevector& state, std::size_t rows,
                                         std::span<const int> qubits) const {
  state.backend->wait(poll_);
  std::vector<double> all;
  Readout(*state.backend, state.map, wires_)
      .probabilities(qubits, static_cast<int>(std::bit_width(rows - 1)),
                     [&](std::size_t count) { return kernels::cpu::grow_by(all, count); });
  return all;
}

std::vector<Child> Collapser::draw(Batch& batch, std::span<const double> probabilities,
                                   std::size_t outcomes) const {
  const std::uint64_t number = batch.place.draws++;
  std::vector<Child> children;
  std::vector<double> ends(outcomes);
  std::vector<Shots> drawn(outcomes);
  for (std::size_t row = 0; row < batch.rows.size(); ++row) {
    const auto own = probabilities.subspan(row * outcomes, outcomes);
    std::partial_sum(own.begin(), own.end(), ends.begin());
    Shots& shots = batch.rows[row].shots;
    if (const auto sure = std::ranges::max_element(own); *sure == ends.back()) {
      drawn[sure - own.begin()] = std::move(shots);
    } else {
      deal(shots, ends, dice_, number, drawn);
    }
    for (std::size_t outcome = 0; outcome < outcomes; ++outcome) {
      if (drawn[outcome].empty()) continue;
      children.push_back({.parent = row,
                          .shots = std::exchange(drawn[outcome], {}),
                          .outcome = outcome,
                          .probability = own[outcome],
                          .others = outcomes == 2 ? own[1 - outcome] : 1});
    }
  }
  return children;
}

void Collapser::measure(Batch& batch, int qubit, const MeasureOp* op) {
  const auto record = [&](Batch& part, std::size_t row, bool outcome) {
    if (op != nullptr) part.rows[row].classical.record(*op, part.place.entry, outcome);
  };
  schedule::QubitMap& map = batch.state->map;
  const kernels::Parity parity = wires_.parity(map, qubit);
  if ((parity & kernels::low_bits(map.live_bits)) == 0) {
    // The map alone knows the outcome.
    for (std::size_t row = 0; row < batch.rows.size(); ++row) {
      record(batch, row, kernels::value_at(parity, 0));
    }
    if (op == nullptr && !wires_.is_idle(qubit)) map.parities[wires_[qubit]] &= ~kernels::kNegated;
    ++batch.place.entry;
    return;
  }
  const int wire = wires_[qubit];
  std::vector<Child> children =
      draw(batch, marginals(*batch.state, batch.rows.size(), {&qubit, 1}), 2);
  // Halving a large state saves more than sharing its passes does.
  if (can_halve(*batch.state, wire)) {
    for (Child& child : children) child.group = child.outcome;
  }
  backlog_.split(batch, std::move(children), [&](Batch& part, std::span<const Child> rows) {
    project(*part.state, wire, rows, op == nullptr);
    for (std::size_t row = 0; row < rows.size(); ++row) record(part, row, rows[row].outcome == 1);
    ++part.place.entry;
  });
}

void Collapser::project(Statevector& state, int wire, std::span<const Child> rows, bool reset) {
  const std::size_t first = rows[0].outcome;
  const bool agree = std::ranges::all_of(rows, [&](const Child& c) { return c.outcome == first; });
  // Each row gets `size` numbers, of which the one at its outcome is not zero.
  const auto numbers = [&](std::size_t size) {
    std::vector<Complex> all(rows.size() * size);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      all[row * size + rows[row].outcome % size] = renormalising(rows[row]);
    }
    ++passes_;
    return all;
  };
  if (reset && !agree) return apply_by_row(state, {&wire, 1}, numbers(4), poll_);

  // Rounding leaves this much in an outcome that cannot occur.
  const double noise = state.engine.precision() == Precision::kSingle ? 1e-13 : 1e-28;
  if (can_halve(state, wire)) {
    halve(state, wire, first == 1, numbers(1), poll_);
  } else if (std::ranges::any_of(rows, [&](const Child& c) { return c.others > noise; })) {
    scale_by_row(state, wire, numbers(2), poll_);
  }
  if (reset && first == 1) state.map.parities[wire] ^= kernels::kNegated;
}

void Collapser::misread(Batch& batch, const ReadoutErrorOp& op) {
  std::vector<double> probabilities;
  for (const Branch& row : batch.rows) {
    std::ranges::copy(op.error->row(row.classical.read(op)), std::back_inserter(probabilities));
  }
  std::vector<Child> children = draw(batch, probabilities, op.error->row(0).size());
  backlog_.split(batch, std::move(children), [&](Batch& part, std::span<const Child> rows) {
    for (std::size_t i = 0; i < rows.size(); ++i)
      part.rows[i].classical.record(op, rows[i].outcome);
    ++part.place.op;
  });
}

}  // namespace qstride::branch
