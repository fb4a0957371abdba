// A gate on its qubits: as a caller writes it, and as a circuit keeps it.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "gates/action.h"
#include "gates/table.h"

namespace qstride {

// The fields are the keys of an op in the JSON format.
struct GateSpec {
  std::string gate{};
  std::vector<int> qubits{};  // The controls in the gate's name come first, as in Qiskit.
  std::vector<double> params{};
  std::vector<int> controls{};
  std::vector<int> control_values{};  // 0 or 1 for each control; empty means all 1.
  std::string pauli{};                // pauli_rot: pauli[i] acts on qubits[i].
  std::vector<Complex> matrix{};      // unitary: row by row; qubits[0] is the lowest index bit.
  std::vector<Complex> entries{};     // diagonal.

  bool operator==(const GateSpec&) const = default;
};

// The qubits of a gate as its label, or a noise model, lists them.
std::vector<int> controls_and_qubits(const GateSpec& spec);

// Always valid: only a Circuit makes one.
class GateOp {
 public:
  const Gate& gate() const;

  // With the table's spelling of the name, and no control_values if all are 1.
  GateSpec spec() const;

  // Visits its qubits and its controls.
  template <class Visit>
  void for_each_qubit(const Visit& visit) const {
    if (const auto* packed = std::get_if<Packed>(&form_)) {
      for (int i = 0; i < packed->num_wires; ++i) visit(packed->wires[i]);
      return;
    }
    const GateSpec& spec = *std::get<Shared>(form_).spec;
    for (const int qubit : spec.qubits) visit(qubit);
    for (const int qubit : spec.controls) visit(qubit);
  }

  friend void describe(const GateOp& op, Action& action, bool may_lend);

 private:
  friend class Circuit;

  // A gate without a payload and with few controls takes no heap memory.
  struct Packed {
    std::array<double, kMaxGateParams> params;
    std::array<std::uint16_t, 6> wires;  // The qubits, then the controls.
    std::uint8_t row;                    // Of the gate table.
    std::uint8_t num_wires;
    std::uint8_t num_controls;
    std::uint8_t open;  // Bit i is set if control i must be 0.
  };
  struct Shared {
    const Gate* gate;
    std::shared_ptr<const GateSpec> spec;
  };

  // Checks all that does not depend on the circuit. Throws InputError.
  GateOp(const Gate& gate, const GateSpec& spec);

  std::variant<Packed, Shared> form_;
};

// Refills `action`, reusing its memory. Action::pauli and Action::lent point into `op`.
void describe(const GateOp& op, Action& action, bool may_lend = false);

}  // namespace qstride
