// Which qubits take memory. A qubit gets a wire, its number in the qubit map, from the first gate
// or channel on it; until then it is 0.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "circuits/circuit.h"
#include "gates/action.h"
#include "simulator/schedule/qubit_map.h"

namespace qstride {

// An `id` gate, with which exporters pad idle qubits, needs no wire and is not run.
inline bool is_padding(const GateOp& op) {
  static const Gate& identity = find_gate("id");
  return &op.gate() == &identity;
}

class Wires {
 public:
  explicit Wires(int num_qubits) : wires_(num_qubits, kIdle) {}

  // Qubit q on wire q.
  static Wires all(int num_qubits);

  // Those that a run of the circuit needs. An initial state leaves no qubit idle.
  Wires(const Circuit& circuit, bool has_initial_state);

  // Gives wires to the qubits that a circuit's gates and channels name.
  void add(const Circuit& circuit);
  void add_all();

  // In a density matrix a wire becomes two, for the index of a row and for that of a column.
  static int ket(int wire) { return 2 * wire; }
  static int bra(int wire) { return 2 * wire + 1; }

  // Those of a density matrix as a state of twice the qubits, which lists it row by row.
  Wires doubled() const;

  int num_qubits() const { return static_cast<int>(wires_.size()); }
  int count() const { return count_; }
  bool is_idle(int qubit) const { return wires_[qubit] == kIdle; }
  int operator[](int qubit) const { return wires_[qubit]; }

  kernels::Parity parity(const schedule::QubitMap& map, int qubit) const {
    return is_idle(qubit) ? 0 : map.parities[wires_[qubit]];
  }

  // An index over qubits as one over wires. Nothing if it sets an idle qubit.
  std::optional<kernels::Index> index_of(std::uint64_t index) const;

  std::vector<int> of(std::span<const int> qubits) const;

  void rename(Action& action) const {
    for (int& target : action.targets) target = wires_[target];
    for (Control& control : action.controls) control.qubit = wires_[control.qubit];
  }

 private:
  static constexpr int kIdle = -1;

  void add(int qubit) {
    if (is_idle(qubit)) wires_[qubit] = count_++;
  }

  std::vector<int> wires_;
  int count_ = 0;
};

}  // namespace qstride
