#include "simulator/schedule/merger.h"

#include <algorithm>
#include <cstddef>
#include <utility>

namespace qstride::schedule {
namespace {

// A run becomes one matrix once it mixes this many times: a dense two-qubit gate, or two dense
// one-qubit gates between its cx. Short of that its pieces are cheaper apart, as the frame takes
// the cx and the phases for nothing.
constexpr int kWorthFusing = 2;
constexpr std::size_t kLongestLooseRun = 8;

template <std::size_t kEntries>
std::array<Complex, kEntries> product(const Complex* left,
                                      const std::array<Complex, kEntries>& right) {
  constexpr std::size_t kSize = kEntries == 4 ? 2 : 4;
  std::array<Complex, kEntries> result{};
  for (std::size_t row = 0; row < kSize; ++row) {
    for (std::size_t k = 0; k < kSize; ++k) {
      for (std::size_t column = 0; column < kSize; ++column) {
        result[row * kSize + column] += times(left[row * kSize + k], right[k * kSize + column]);
      }
    }
  }
  return result;
}

// Multiplies a two-qubit matrix from the left by a gate on one of its qubits.
void apply_on(int side, const std::array<Complex, 4>& gate, std::array<Complex, 16>& matrix) {
  const std::size_t stride = std::size_t{4} << side;
  for (std::size_t i = 0; i < matrix.size(); ++i) {
    if ((i & stride) != 0) continue;
    const Complex low = matrix[i];
    const Complex high = matrix[i + stride];
    matrix[i] = times(gate[0], low) + times(gate[1], high);
    matrix[i + stride] = times(gate[2], low) + times(gate[3], high);
  }
}

// How many of its qubits a gate puts into superposition, judged by its share of nonzero entries.
int mixing(std::span<const Complex> matrix) {
  const auto entries = std::ranges::count_if(matrix, [](Complex z) { return !negligible(z); });
  if (matrix.size() == 4) return entries > 2 ? 1 : 0;
  return entries > 8 ? 2 : entries > 4 ? 1 : 0;
}

}  // namespace

void Merger::apply(const Action& action) {
  if (!is_small(action)) {
    for (const int target : action.targets) flush(target);
    for (const Control& control : action.controls) flush(control.qubit);
    frame_.apply(action);
    return;
  }
  SmallGate gate(action);
  if (gate.qubits.empty()) {
    frame_.apply(action);
  } else if (gate.qubits.size() == 1) {
    std::optional<One>& latest = wires_[gate.qubits[0]].latest;
    const Two& entries = gate.entries;
    latest = latest ? product(entries.data(), *latest)
                    : One{entries[0], entries[1], entries[2], entries[3]};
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

void Merger::append(int low, int high, const Two& gate) {
  Wire& owner = wires_[low];
  if (owner.partner != high || owner.run.size() == kLongestLooseRun) {
    close_run(low);
    close_run(high);
    owner.partner = high;
    wires_[high].partner = low;
  }
  const Piece& piece = owner.run.emplace_back(
      Piece{{std::exchange(owner.latest, {}), std::exchange(wires_[high].latest, {})}, gate});
  // A gate that moves along one direction, such as fsim, still needs both if it is mixed into.
  const int own = mixing(gate);
  owner.mixing += own;
  for (const std::optional<One>& before : piece.before) {
    if (before && (owner.run.size() > 1 || owner.mixing > 0)) owner.mixing += mixing(*before);
  }
  if (owner.mixing >= kWorthFusing) multiply_out(owner.run);
}

void Merger::multiply_out(std::vector<Piece>& run) {
  if (run.size() == 1 && !run[0].before[0] && !run[0].before[1]) return;
  std::optional<Two> total;
  for (const Piece& piece : run) {
    for (const int side : {0, 1}) {
      if (!piece.before[side]) continue;
      if (!total) total = Two{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};
      apply_on(side, *piece.before[side], *total);
    }
    total = total ? product(piece.gate.data(), *total) : piece.gate;
  }
  run.assign(1, Piece{{}, total.value_or(Two{})});
}

void Merger::close_run(int qubit) {
  const int partner = wires_[qubit].partner;
  if (partner < 0) return;
  const std::array pair{std::min(qubit, partner), std::max(qubit, partner)};
  Wire& owner = wires_[pair[0]];
  for (const int side : {0, 1}) {
    Wire& wire = wires_[pair[side]];
    wire.partner = -1;
    if (owner.mixing >= kWorthFusing && wire.latest) {
      apply_on(side, *wire.latest, owner.run[0].gate);
      wire.latest.reset();
    }
  }
  for (const Piece& piece : owner.run) {
    for (const int side : {0, 1}) {
      if (piece.before[side]) frame_.apply({&pair[side], 1}, *piece.before[side]);
    }
    frame_.apply(pair, piece.gate);
  }
  owner.run.clear();
  owner.mixing = 0;
}

void Merger::flush(int qubit) {
  close_run(qubit);
  if (const auto latest = std::exchange(wires_[qubit].latest, {})) {
    frame_.apply({&qubit, 1}, *latest);
  }
}

}  // namespace qstride::schedule
