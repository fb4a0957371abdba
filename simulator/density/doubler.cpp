#include "simulator/density/doubler.h"

#include <algorithm>
#include <utility>
#include <variant>

#include "simulator/circuit_gates.h"
#include "simulator/schedule/operation.h"

namespace qstride::density {
namespace {

// Of superoperators that are kept: 128 MiB.
constexpr std::size_t kMostKnownNumbers = std::size_t{1} << 23;

// A product with a wider channel would take longer to make than it saves.
constexpr int kMostComposedQubits = 2;

}  // namespace

Action scaling(double factor) {
  return {.kind = Action::Kind::kDiagonal,
          .targets = {0},
          .controls = {},
          .numbers = {factor, factor},
          .pauli = {},
          .unitary = false};
}

std::size_t Doubler::add(std::size_t index, const Classical& classical) {
  const Op& op = circuit_.ops()[index];
  if (std::holds_alternative<ChannelOp>(op)) return add_channels(index);
  if (Action action; describe_gate(op, classical, values_, wires_, action)) {
    add_gate(std::move(action));
  }
  return index + 1;
}

void Doubler::add_gate(Action action) {
  for (int& target : action.targets) target = Wires::ket(target);
  for (Control& control : action.controls) control.qubit = Wires::ket(control.qubit);
  queue_.push_back(action);
  for (int& target : action.targets) ++target;
  for (Control& control : action.controls) ++control.qubit;
  for (Complex& number : action.numbers) number = std::conj(number);
  if (std::ranges::count(action.pauli, 'Y') % 2 == 0) action.angle = -action.angle;
  queue_.push_back(std::move(action));
}

// A channel that keeps parities, as all but coherent noise does, moves along one direction a qubit
// in place of two. A product of such is no wider than its first factor.
std::size_t Doubler::add_channels(std::size_t index) {
  if (numbers_ > kMostKnownNumbers) {
    channels_.clear();
    products_.clear();
    numbers_ = 0;
  }
  const auto& op = std::get<ChannelOp>(circuit_.ops()[index++]);
  if (const KrausSet& kraus = op.channel->form().kraus; kraus.size() == 1) {
    add_gate({.targets = wires_.of(op.qubits), .controls = {}, .numbers = kraus[0], .pauli = {}});
    return index;
  }
  const Known* total = &known(*op.channel);
  const bool open = total->keeps_parities && std::ssize(op.qubits) <= kMostComposedQubits;
  for (; open && index < circuit_.ops().size() && numbers_ <= kMostKnownNumbers; ++index) {
    const auto* later = std::get_if<ChannelOp>(&circuit_.ops()[index]);
    if (later == nullptr) break;
    std::vector<int> places;
    for (const int qubit : later->qubits) {
      const auto place = std::ranges::find(op.qubits, qubit);
      if (place != op.qubits.end()) places.push_back(static_cast<int>(place - op.qubits.begin()));
    }
    if (places.size() < later->qubits.size()) break;
    const Known& factor = known(*later->channel);
    if (!factor.keeps_parities) break;
    std::tuple key(total, &factor, places);
    auto found = products_.find(key);
    if (found == products_.end()) {
      Known product = remember(compose(total->superoperator, factor.superoperator, places));
      found = products_.emplace(std::move(key), std::move(product)).first;
    }
    total = &found->second;
  }
  queue_.push_back(on_both(op.qubits, total->superoperator.matrix));
  return index;
}

const Doubler::Known& Doubler::known(const KrausChannel& channel) {
  if (const auto found = channels_.find(&channel); found != channels_.end()) return found->second;
  return channels_[&channel] = remember(superoperator(channel));
}

Doubler::Known Doubler::remember(Superoperator superoperator) {
  const int k = superoperator.qubits;
  bool keeps = true;
  for (std::size_t i = 0; i < superoperator.matrix.size() && keeps; ++i) {
    const std::size_t moved = i ^ i >> 2 * k;
    keeps = ((moved ^ moved >> k) & kernels::low_bits(k)) == 0 ||
            schedule::negligible(superoperator.matrix[i]);
  }
  numbers_ += superoperator.matrix.size();
  return {std::move(superoperator), keeps};
}

Action Doubler::on_both(std::span<const int> qubits, std::vector<Complex> matrix) const {
  Action action{
      .targets = {}, .controls = {}, .numbers = std::move(matrix), .pauli = {}, .unitary = false};
  for (const int qubit : qubits) action.targets.push_back(Wires::ket(wires_[qubit]));
  for (const int qubit : qubits) action.targets.push_back(Wires::bra(wires_[qubit]));
  return action;
}

void Doubler::add_reset(int qubit) {
  if (wires_.is_idle(qubit)) return;
  queue_.push_back(on_both({&qubit, 1}, {1, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}));
}

void Doubler::add_unread_measurement(int qubit) {
  if (wires_.is_idle(qubit)) return;
  queue_.push_back(on_both({&qubit, 1}, {1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1}));
}

Action Doubler::projection(int qubit, bool value, double factor) const {
  std::vector<Complex> matrix(16);
  (value ? matrix.back() : matrix.front()) = factor;
  return on_both({&qubit, 1}, std::move(matrix));
}

bool Doubler::next(Action& action) {
  if (queue_.empty()) return false;
  action = std::move(queue_.front());
  queue_.pop_front();
  return true;
}

}  // namespace qstride::density
