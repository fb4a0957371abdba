// Lowers gates on qubits to phases and updates on roots. Whatever permutes the basis affinely
// (x, cx, swap, and the like within any one- or two-qubit gate) only changes the qubit map, so
// `cx rz cx` comes out as `rzz` does, and a cx ladder around a rotation as one phase.
#pragma once

#include <deque>
#include <span>

#include "gates/action.h"
#include "simulator/schedule/operation.h"

namespace qstride::schedule {

class Frame {
 public:
  explicit Frame(const QubitMap& map) : map_(map) {}

  void apply(const Action& action);

  // A matrix without controls, row by row.
  void apply(std::span<const int> targets, std::span<const Complex> matrix);

  void apply_cx(int control, int target) {
    map_.parities[target] ^= map_.parities[control];
    map_.directions[control] ^= map_.directions[target];
  }

  // Starts again from `map`, and lowers a unitary gate that nothing will be fused with: to one
  // update, which has its controls as guards, or to none. The frame then serves only this call.
  const Update* lower_alone(const QubitMap& map, const Action& action);

  // From now on a matrix need not be unitary.
  void allow_any_matrix() { unitary_ = false; }
  bool unitary() const { return unitary_; }

  // Emits the global phase.
  void finish();

  std::deque<Operation>& output() { return output_; }

  // Over roots, after the gates so far.
  const QubitMap& map() const { return map_; }

 private:
  using Parities = Vectors;

  Parity live_roots() const { return low_bits(map_.live_bits) | kNegated; }
  Parities parities_of(std::span<const int> qubits) const;
  bool permute(std::span<const int> targets, std::span<const Complex> matrix);
  void apply_pauli(const Action& action, const Parities& guards);
  Update& emit_matrix(std::span<const int> targets, std::span<const Complex> matrix,
                      const Parities& guards, bool is_lent = false);
  void emit_diagonal(const Parities& bits, std::span<const Complex> entries,
                     const Parities& guards);
  void emit_scaling(const Parities& bits, std::span<const Complex> entries, const Parities& guards);
  void emit_symbolic_phase(Parity sign, const Turn& turn, const Parities& guards);
  void emit_phase(Parity parity, Complex factor);
  Update& emit_update(std::span<const Index> directions, std::span<const Parity> coordinates,
                      std::span<const Parity> selectors, std::span<const Parity> guards);

  QubitMap map_;
  // The other root bits are zero wherever an amplitude is not, so parities can leave them out.
  Parity touched_ = live_roots();
  Complex global_phase_ = 1;
  bool unitary_ = true;
  bool alone_ = false;
  std::deque<Operation> output_;
};

// Whether an action involves at most two qubits, and has one matrix or a diagonal.
bool is_small(const Action& action);

// Such an action as one matrix, on its targets and then its controls.
struct SmallGate {
  explicit SmallGate(const Action& action) : SmallGate(action, action.controls) {}
  SmallGate(const Action& action, std::span<const Control> controls);  // In place of its own.

  ShortList<int, 2> qubits;
  std::array<Complex, 16> entries{};  // The first 4^qubits.size().

  std::span<const Complex> matrix() const {
    return std::span(entries).first(bit(2 * qubits.size()));
  }
};

}  // namespace qstride::schedule
