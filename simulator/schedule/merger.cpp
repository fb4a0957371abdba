#include "simulator/schedule/merger.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "simulator/schedule/entangler.h"

namespace qstride::schedule {
namespace {

// A run becomes one matrix once it mixes this many times: a dense two-qubit gate, or two dense
// one-qubit gates between its cx. Short of that its pieces are cheaper apart, as the frame takes
// the cx and the phases for nothing.
constexpr int kWorthFusing = 2;
constexpr std::size_t kLongestLooseRun = 8;

bool is_cx(const Action& action) {
  constexpr One kNot{0, 1, 1, 0};
  return action.controls.size() == 1 && action.controls[0].value &&
         std::ranges::equal(action.numbers, kNot);
}

bool any_mixes(const Singles& gates) {
  return std::ranges::any_of(gates, [](const auto& gate) { return gate && mixing(*gate) > 0; });
}

}  // namespace

void Merger::apply(const Action& action) {
  if (!is_small(action)) {
    action.for_each_qubit([&](int qubit) { flush(qubit); });
    frame_.apply(action);
    return;
  }
  if (is_cx(action)) {
    const int target = action.targets[0];
    const int control = action.controls[0].qubit;
    const int side = target > control ? 1 : 0;
    append(std::min(target, control), std::max(target, control), kCx[side], side);
    return;
  }
  if (action.controls.empty() && action.targets.size() == 1) {
    const std::vector<Complex>& n = action.numbers;
    const One gate = n.size() == 2 ? One{n[0], 0, 0, n[1]} : One{n[0], n[1], n[2], n[3]};
    Wire& wire = wires_[action.targets[0]];
    wire.latest = wire.latest ? product(gate.data(), *wire.latest) : gate;
    wire.left_over = wire.left_over && mixing(gate) == 0;
    return;
  }
  SmallGate gate(action);
  if (gate.qubits.size() < 2) {  // A global phase, with at most one control.
    for (const int qubit : gate.qubits) flush(qubit);
    frame_.apply(action);
  } else if (gate.qubits[0] < gate.qubits[1]) {
    append(gate.qubits[0], gate.qubits[1], gate.entries);
  } else {
    std::swap_ranges(&gate.entries[4], &gate.entries[8], &gate.entries[8]);
    for (std::size_t row = 0; row < 16; row += 4) {
      std::swap(gate.entries[row + 1], gate.entries[row + 2]);
    }
    append(gate.qubits[1], gate.qubits[0], gate.entries);
  }
}

void Merger::finish() {
  for (std::size_t qubit = 0; qubit < wires_.size(); ++qubit) flush(static_cast<int>(qubit));
  frame_.finish();
}

void Merger::append(int low, int high, const Two& gate, int cx_target) {
  Wire& owner = wires_[low];
  if (owner.partner != high || owner.run.size() == kLongestLooseRun) {
    const bool in_schmidt_form = schmidt_forms_ && frame_.unitary();
    close_run(low, in_schmidt_form);
    close_run(high, in_schmidt_form);
    owner.partner = high;
    wires_[high].partner = low;
  }
  Piece& piece = owner.run.emplace_back(Piece{
      {std::exchange(owner.latest, {}), std::exchange(wires_[high].latest, {})}, gate, cx_target});
  int own = cx_target < 0 ? mixing(gate) : 0;
  if (Singles after; own == 1 && turn_into_cz(piece.before, piece.gate, after)) {
    owner.latest = after[0];
    wires_[high].latest = after[1];
    own = 0;
  }
  // A gate that moves along one direction, such as fsim, still needs both if it is mixed into.
  owner.mixing += own;
  for (const int side : {0, 1}) {
    const std::optional<One>& before = piece.before[side];
    if (std::exchange(wires_[side == 0 ? low : high].left_over, false) || !before) continue;
    if (owner.run.size() > 1 || owner.mixing > 0) owner.mixing += mixing(*before);
  }
  if (owner.mixing >= kWorthFusing) multiply_out(owner.run);
}

void Merger::multiply_out(std::vector<Piece>& run) {
  if (run.size() == 1 && !run[0].before[0] && !run[0].before[1]) return;
  std::optional<Two> total;
  for (const Piece& piece : run) {
    for (const int side : {0, 1}) {
      if (!piece.before[side]) continue;
      if (!total) total = kIdentityTwo;
      apply_on(side, *piece.before[side], *total);
    }
    total = total ? product(piece.gate.data(), *total) : piece.gate;
  }
  run.assign(1, Piece{{}, total.value_or(Two{}), -1});
}

void Merger::close_run(int qubit, bool in_schmidt_form) {
  const int partner = wires_[qubit].partner;
  if (partner < 0) return;
  const std::array pair{std::min(qubit, partner), std::max(qubit, partner)};
  Wire& owner = wires_[pair[0]];
  // A gate between a leftover and the circuit's own mixing gates is dense in the end anyway.
  if (in_schmidt_form && owner.mixing == 1 && any_mixes(owner.run[0].before) &&
      any_mixes({owner.latest, wires_[pair[1]].latest})) {
    multiply_out(owner.run);
    owner.mixing = kWorthFusing;
  }
  Singles last;
  for (const int side : {0, 1}) {
    Wire& wire = wires_[pair[side]];
    wire.partner = -1;
    if (owner.mixing < kWorthFusing) {
      last[side] = wire.latest;
    } else if (wire.latest) {
      apply_on(side, *wire.latest, owner.run[0].gate);
    }
  }
  if (in_schmidt_form && owner.mixing >= kWorthFusing) {
    turn_into_schmidt_form(owner.run[0].gate, last);
    for (const int side : {0, 1}) wires_[pair[side]].left_over = last[side].has_value();
  }
  for (std::size_t i = 0; i < owner.run.size(); ++i) {
    Piece& piece = owner.run[i];
    if (piece.cx_target < 0)
      turn_cz_into_cx(piece.before, piece.gate,
                      i + 1 < owner.run.size() ? owner.run[i + 1].before : last);
    for (const int side : {0, 1}) {
      if (piece.before[side]) frame_.apply({&pair[side], 1}, *piece.before[side]);
    }
    if (piece.cx_target < 0) {
      frame_.apply(pair, piece.gate);
    } else {
      frame_.apply_cx(pair[1 - piece.cx_target], pair[piece.cx_target]);
    }
  }
  for (const int side : {0, 1}) wires_[pair[side]].latest = last[side];
  owner.run.clear();
  owner.mixing = 0;
}

void Merger::flush(int qubit) {
  close_run(qubit, false);
  wires_[qubit].left_over = false;
  if (const auto latest = std::exchange(wires_[qubit].latest, {})) {
    frame_.apply({&qubit, 1}, *latest);
  }
}

}  // namespace qstride::schedule
