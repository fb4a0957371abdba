#include "simulator/schedule/frame.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/cpu/pages.h"

namespace qstride::schedule {

namespace {

// A diagonal gate on more qubits than this has too many parities to be worth splitting into them.
constexpr int kMaxSplitQubits = 4;

// Replaces 2^k angles by the weights w[m] with angle[x] = w[0] + sum of w[m] * parity(m & x).
void to_parity_weights(std::span<double> angles) {
  const double first = angles[0];
  for (std::size_t stride = 1; stride < angles.size(); stride *= 2) {
    for (std::size_t i = 0; i < angles.size(); ++i) {
      if ((i & stride) != 0) continue;
      const double other = angles[i | stride];
      angles[i | stride] = angles[i] - other;
      angles[i] += other;
    }
  }
  for (double& angle : angles) angle *= -2.0 / static_cast<double>(angles.size());
  angles[0] = first;
}

// A product of many gates strays this far from modulus 1.
constexpr double kUnitTolerance = 1e-13;

bool is_phase(Complex z) { return std::abs(std::norm(z) - 1) < kUnitTolerance; }

}  // namespace

bool is_small(const Action& action) {
  return action.kind != Action::Kind::kPauli && action.slot == Action::kNoSlot &&
         action.targets.size() + action.controls.size() <= 2;
}

SmallGate::SmallGate(const Action& action, std::span<const Control> controls) {
  qubits.append(action.targets);
  const Index span = bit(qubits.size());
  Index first = 0;
  for (const Control& control : controls) {
    if (control.value) first |= bit(qubits.size());
    qubits.push_back(control.qubit);
  }
  const Index size = bit(qubits.size());
  for (Index i = 0; i < size; ++i) entries[i * size + i] = 1;
  for (Index row = 0; row < span; ++row) {
    Complex* out = &entries[(first + row) * size + first];
    if (action.kind == Action::Kind::kDiagonal) {
      out[row] = action.numbers[row];
    } else {
      std::copy_n(&action.numbers[row * span], span, out);
    }
  }
}

void Frame::apply(const Action& action) {
  // A control on a qubit that is still in a basis state is decided here.
  Parities guards;
  ShortList<Control, 2> open;
  for (const Control& control : action.controls) {
    const Parity guard = map_.parities[control.qubit] ^ (control.value ? 0 : kNegated);
    if ((guard & touched_) == 0) return;
    if ((guard & touched_) == kNegated) continue;
    guards.push_back(guard);
    if (open.size() < 2) open.push_back(control);
  }
  if (action.slot != Action::kNoSlot) {
    emit_matrix(action.targets, action.numbers, {}).slot = action.slot;
  } else if (!action.lent.empty()) {
    emit_matrix(action.targets, action.lent, guards, /*is_lent=*/true);
  } else if (action.kind == Action::Kind::kPauli) {
    apply_pauli(action, guards);
  } else if (action.kind == Action::Kind::kDiagonal) {
    emit_diagonal(parities_of(action.targets), action.numbers, guards);
  } else if (action.targets.size() + guards.size() <= 2) {
    const SmallGate gate(action, open);
    if (permute(gate.qubits, gate.matrix())) return;
    alone_ ? emit_matrix(action.targets, action.numbers, guards)
           : emit_matrix(gate.qubits, gate.matrix(), {});
  } else {
    emit_matrix(action.targets, action.numbers, guards);
  }
}

void Frame::apply(std::span<const int> targets, std::span<const Complex> matrix) {
  if (!permute(targets, matrix)) emit_matrix(targets, matrix, {});
}

const Update* Frame::lower_alone(const QubitMap& map, const Action& action) {
  map_ = map;
  touched_ = live_roots();
  alone_ = true;
  output_.clear();
  apply(action);
  return output_.empty() ? nullptr : &std::get<Update>(output_.front());
}

void Frame::finish() {
  const Complex phase = unitary_ ? global_phase_ / std::abs(global_phase_) : global_phase_;
  if (!negligible(phase - 1.0)) output_.emplace_back(Phase{kNegated, phase});
}

Frame::Parities Frame::parities_of(std::span<const int> qubits) const {
  Parities parities;
  for (const int qubit : qubits) parities.push_back(map_.parities[qubit]);
  return parities;
}

// Handles a matrix with one entry a row and a column. On two qubits every permutation is affine.
bool Frame::permute(std::span<const int> targets, std::span<const Complex> matrix) {
  const int width = static_cast<int>(targets.size());
  const Index size = bit(width);
  std::array<Index, 4> image{};
  std::array<Complex, 4> entries{};
  Index rows = 0;
  Index columns = 0;
  for (Index i = 0; i < matrix.size(); ++i) {
    if (negligible(matrix[i])) continue;
    const Index row = i >> width;
    const Index column = i & (size - 1);
    if (((rows >> row | columns >> column) & 1) != 0) return false;
    rows |= Index{1} << row;
    columns |= Index{1} << column;
    image[column] = row;
    entries[column] = matrix[i];
  }
  if (rows != (Index{1} << size) - 1) return false;
  const Parities before = parities_of(targets);
  emit_diagonal(before, std::span(entries).first(size), {});

  std::array<Index, 2> directions{};
  for (int j = 0; j < width; ++j) directions[j] = map_.directions[targets[j]];
  for (int j = 0; j < width; ++j) {
    Parity parity = flips(bit(j), image[0]) ? kNegated : 0;
    for (Index x = 1; x < size; ++x) {
      const Index step = image[x] ^ image[0];
      if (step == bit(j)) map_.directions[targets[j]] = combine(directions, x);
      if (std::has_single_bit(x) && flips(bit(j), step)) parity ^= combine(before, x);
    }
    map_.parities[targets[j]] = parity;
  }
  return true;
}

// A Pauli string maps x to x ^ direction with a sign given by one parity, whatever its length.
void Frame::apply_pauli(const Action& action, const Parities& guards) {
  Index direction = 0;
  Parity coordinate = 0;
  Parity sign = 0;
  const Turn turn{action.symbol, action.angle / 2};
  Complex off(0, turn.is_symbolic() ? -1 : -std::sin(turn.rate));
  for (std::size_t i = 0; i < action.targets.size(); ++i) {
    const char letter = action.pauli[i];
    if (letter == 'X' || letter == 'Y') {
      direction ^= map_.directions[action.targets[i]];
      coordinate = map_.parities[action.targets[i]];
    }
    if (letter == 'Z' || letter == 'Y') sign ^= map_.parities[action.targets[i]];
    if (letter == 'Y') off *= Complex(0, 1);
  }
  const Complex on = turn.is_symbolic() ? 0 : std::cos(turn.rate);
  if (direction == 0) {
    if (turn.is_symbolic()) return emit_symbolic_phase(sign ^ kNegated, turn, guards);
    Parities bits;
    bits.push_back(sign);
    emit_diagonal(bits, std::array{on + off, on - off}, guards);
    return;
  }
  const bool odd = flips(sign, direction);
  const Complex back = odd ? -off : off;
  const Parity selector = odd ? sign ^ coordinate : sign;
  Update& update = emit_update({&direction, 1}, {&coordinate, 1}, {&selector, 1}, guards);
  update.matrices = {on, back, off, on, on, -back, -off, on};
  update.turn = turn;
}

// exp(i a (-1)^sign) under guards. A guard is (1 - (-1)^guard) / 2, so each subset gives a phase.
void Frame::emit_symbolic_phase(Parity sign, const Turn& turn, const Parities& guards) {
  if (guards.size() >= kMaxSplitQubits) {
    Update& update = emit_update({}, {}, {&sign, 1}, guards);
    update.matrices = {{0, 1}, {0, -1}};
    update.turn = turn;
    return;
  }
  for (Index subset = 0; subset < bit(guards.size()); ++subset) {
    const Parity parity = (sign ^ combine(guards, subset)) & touched_;
    const bool backwards = flips(subset, subset) != value_at(parity, 0);
    const double rate = std::ldexp(backwards ? -turn.rate : turn.rate, -guards.size());
    output_.emplace_back(Phase{.parity = parity & ~kNegated, .turn = {turn.symbol, rate}});
  }
}

// Only the directions along which the matrix moves amplitudes must lie in a tile: a controlled
// gate, fsim or cswap needs one. The parities that it keeps become selectors. Several matrices
// in a row share the directions that any of them needs.
Update& Frame::emit_matrix(std::span<const int> targets, std::span<const Complex> matrix,
                           const Parities& guards, bool is_lent) {
  const int qubits = static_cast<int>(targets.size());
  const Index size = bit(qubits);
  Subspace moved;
  const int enough = std::min(qubits, kMaxFusedWidth + 1);
  for (Index i = 0; i < matrix.size() && moved.dimension() < enough; ++i) {
    if (!negligible(matrix[i])) moved.add((i >> qubits ^ i) & (size - 1));
  }
  const Vectors steps =
      moved.dimension() > kMaxFusedWidth ? unit_vectors(qubits) : moved.reduced_rows();
  const Parities bits = parities_of(targets);
  Vectors directions;
  Parities coordinates;
  Index others = size - 1;
  for (const Index step : steps) {
    Index direction = 0;
    for (int j = 0; j < qubits; ++j) {
      if (flips(bit(j), step)) direction ^= map_.directions[targets[j]];
    }
    directions.push_back(direction);
    coordinates.push_back(combine(bits, std::bit_floor(step)));
    others ^= std::bit_floor(step);
  }
  Parities selectors;
  for (int j = 0; j < qubits; ++j) {
    if (flips(bit(j), others))
      selectors.push_back(bits[j] ^ combine(coordinates, flips(steps, bit(j))));
  }
  Update& update = emit_update(directions, coordinates, selectors, guards);
  if (is_lent && update.width > kMaxFusedWidth) {
    update.lent = matrix;
    return update;
  }
  std::vector<Complex>& out = update.matrices;
  kernels::cpu::reserve_more(out, matrix.size() >> selectors.size());
  if (steps.size() == qubits) {  // Then the steps are the unit vectors.
    out.assign(matrix.begin(), matrix.end());
    return update;
  }
  for (Index choice = 0; choice < matrix.size() >> (qubits + steps.size()); ++choice) {
    const Index first = deposit(choice, others);
    const Index start = choice >> selectors.size() << 2 * qubits;
    for (Index row = 0; row < bit(steps.size()); ++row) {
      const Complex* entries = &matrix[start + (first ^ combine(steps, row)) * size];
      for (Index column = 0; column < bit(steps.size()); ++column) {
        out.push_back(entries[first ^ combine(steps, column)]);
      }
    }
  }
  return update;
}

void Frame::emit_diagonal(const Parities& bits, std::span<const Complex> entries,
                          const Parities& guards) {
  if (std::ranges::all_of(entries, [](Complex entry) { return entry == 1.0; })) return;
  if (!unitary_ && !std::ranges::all_of(entries, is_phase)) {
    return emit_scaling(bits, entries, guards);
  }
  if (alone_ && bits.size() == 1 && entries[0] == 1.0) {  // Its qubit is one more control.
    Parities all = guards;
    all.append(bits);
    emit_update({}, {}, {}, all).matrices = {entries[1]};
    return;
  }
  if (!alone_ && bits.size() == 1 && guards.empty()) {
    emit_phase(kNegated, entries[0]);
    emit_phase(bits[0], times(entries[1], std::conj(entries[0])));
    return;
  }
  if (alone_ || bits.size() + guards.size() > kMaxSplitQubits) {
    emit_update({}, {}, bits, guards).matrices.assign(entries.begin(), entries.end());
    return;
  }
  Parities all = bits;
  all.append(guards);
  std::array<double, bit(kMaxSplitQubits)> storage{};
  const std::span<double> angles = std::span(storage).first(bit(all.size()));
  std::ranges::transform(entries, angles.last(entries.size()).begin(),
                         [](Complex entry) { return entry == 1.0 ? 0 : std::arg(entry); });
  to_parity_weights(angles);
  for (Index selection = 0; selection < angles.size(); ++selection) {
    if (angles[selection] == 0) continue;
    emit_phase(selection == 0 ? kNegated : combine(all, selection),
               std::polar(1.0, angles[selection]));
  }
}

// Phases run early or late, so only factors up to 1 may become phases: the state stays bounded.
void Frame::emit_scaling(const Parities& bits, std::span<const Complex> entries,
                         const Parities& guards) {
  const bool larger = std::norm(entries.back()) > std::norm(entries[0]);
  const Complex most = larger ? entries.back() : entries[0];
  if (bits.size() != 1 || !guards.empty() || most == 0.0 || std::norm(most) > 1 + kUnitTolerance) {
    emit_update({}, {}, bits, guards).matrices.assign(entries.begin(), entries.end());
    return;
  }
  const Parity parity = (larger ? bits[0] ^ kNegated : bits[0]) & touched_;
  const Complex ratio = entries[larger ? 0 : 1] / most;
  global_phase_ = times(global_phase_, parity == kNegated ? times(most, ratio) : most);
  if ((parity & ~kNegated) != 0) output_.emplace_back(Phase{parity, ratio});
}

void Frame::emit_phase(Parity parity, Complex factor) {
  if ((parity & kNegated) != 0) {
    global_phase_ = times(global_phase_, factor);
    factor = std::conj(factor);
  }
  parity &= touched_ & ~kNegated;
  if (parity != 0 && !negligible(factor - 1.0)) output_.emplace_back(Phase{parity, factor});
}

Update& Frame::emit_update(std::span<const Index> directions, std::span<const Parity> coordinates,
                           std::span<const Parity> selectors, std::span<const Parity> guards) {
  auto& update = std::get<Update>(output_.emplace_back(std::in_place_type<Update>));
  update.width = static_cast<int>(directions.size());
  update.selector_count = static_cast<int>(selectors.size());
  update.masks.reserve(2 * directions.size() + selectors.size() + guards.size());
  for (const Index direction : directions) touched_ |= direction;
  for (const auto masks : {directions, coordinates, selectors, guards}) {
    for (const Index mask : masks) update.masks.push_back(mask & touched_);
  }
  return update;
}

}  // namespace qstride::schedule
