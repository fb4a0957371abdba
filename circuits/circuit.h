// The circuit: a list of ops, each checked as it is added.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "circuits/gate_op.h"
#include "gates/errors.h"

namespace qstride {

// Limits of the representation. How many qubits can be simulated is a matter of memory.
inline constexpr int kMaxCircuitQubits = 65'536;
inline constexpr int kMaxClbits = 65'536;
inline constexpr std::size_t kMaxOps = 100'000'000;

// qubits[i] is read into clbits[i].
struct MeasureOp {
  std::vector<int> qubits;
  std::vector<int> clbits;
};

// Has no effect on the state. No qubits means all.
struct BarrierOp {
  std::vector<int> qubits;
};

using Op = std::variant<GateOp, MeasureOp, BarrierOp>;

// A call that throws InputError leaves the circuit as it was.
class Circuit {
 public:
  // Without `num_clbits`, the classical bits reach up to the highest one measured into.
  explicit Circuit(int num_qubits, std::optional<int> num_clbits = {});

  int num_qubits() const { return num_qubits_; }
  int num_clbits() const { return static_cast<int>(sources_.size()); }
  const std::vector<Op>& ops() const { return ops_; }
  std::size_t num_gates() const { return num_gates_; }

  // For each classical bit, the qubit last measured into it, or -1. Empty without measurements.
  std::vector<int> measured_qubits() const;

  // append({.gate = "x", .qubits = {2}, .controls = {0, 1}}), or append("rx", {0}, {0.3}).
  Circuit& append(const GateSpec& spec);
  Circuit& append(std::string gate, std::vector<int> qubits, std::vector<double> params = {});

  // No gate may follow on a measured qubit.
  Circuit& measure(std::vector<int> qubits, std::vector<int> clbits);
  Circuit& barrier(std::vector<int> qubits = {});

  // Makes room for this many ops in all, which spares a long circuit the copies of growing.
  void reserve(std::size_t ops) { ops_.reserve(ops); }

 private:
  // Adds the op that `make` returns, and puts its place in front of any error.
  template <class Make>
  void add(std::string_view name, const Make& make);

  void check_qubits(std::span<const int> qubits, std::span<const int> controls = {}) const;
  void check_unmeasured(std::span<const int> qubits) const;
  void check_clbits(std::span<const int> clbits) const;

  int num_qubits_;
  bool fixed_clbits_;
  std::vector<Op> ops_;
  std::size_t num_gates_ = 0;
  std::vector<int> sources_;    // By classical bit.
  std::vector<bool> measured_;  // By qubit; empty until the first measurement.
};

}  // namespace qstride
