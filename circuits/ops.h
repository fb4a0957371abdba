// The ops of a circuit. Only a Circuit makes valid ones.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "circuits/classical/expression.h"
#include "circuits/gate_op.h"
#include "gates/kraus_channel.h"
#include "gates/readout_error.h"

namespace qstride {

// In place of a variable's index: the classical bits of the counts.
inline constexpr int kClbits = -1;

// A gate of which at least one angle is not a constant.
struct SymbolicGateOp {
  std::shared_ptr<const GateOp> shape;  // The same gate with all angles 0.
  std::vector<Expression> angles;
};

// qubits[i] is read into clbits[i], or into that bit of an integer variable.
struct MeasureOp {
  std::vector<int> qubits;
  std::vector<int> clbits;
  int variable = kClbits;
};

struct ResetOp {
  std::vector<int> qubits;
};

// Has no effect on the state. No qubits means all.
struct BarrierOp {
  std::vector<int> qubits;
};

// The fields are the keys of an op in the JSON format.
struct ChannelSpec {
  std::string gate{};
  std::vector<int> qubits{};
  std::vector<double> params{};
  KrausSet matrices{};                // kraus, coherent_error: qubits[0] is the lowest index bit.
  std::vector<std::string> paulis{};  // pauli_error: letter i acts on qubits[i].

  bool operator==(const ChannelSpec&) const = default;
};

struct ChannelOp {
  std::shared_ptr<const KrausChannel> channel;
  std::vector<int> qubits;
};

// Replaces the value of some classical bits, or bits of an integer variable, by a random one.
// clbits[0] is its lowest bit.
struct ReadoutErrorOp {
  std::shared_ptr<const ReadoutError> error;
  std::vector<int> clbits;
  int variable = kClbits;
};

// Has no effect on the state, but a noise model may let its qubits relax. No qubits means all.
struct DelayOp {
  enum class Unit : std::uint8_t { kDt, kS, kMs, kUs, kNs, kPs };  // dt is a device's own tick.

  std::vector<int> qubits;
  std::optional<double> duration{};  // None if only a device's compiler can work it out.
  Unit unit = Unit::kDt;
};

// In the order of DelayOp::Unit.
inline constexpr std::array<std::string_view, 6> kTimeUnits{"dt", "s", "ms", "us", "ns", "ps"};

// Bit i of an integer value goes to clbits[i], or to that bit of an integer variable. A variable
// without `clbits` takes the whole value, converted to its type.
struct AssignOp {
  std::vector<int> clbits;
  int variable = kClbits;
  Expression value;
};

// Control flow lies flat in the list of ops, so that a place in the program is one index. Blocks
// nest, as `kIf ... [kElse ...] kEnd` and `kWhile ... kEnd`.
struct FlowOp {
  enum class Kind : std::uint8_t { kIf, kElse, kWhile, kEnd, kBreak, kContinue };

  Kind kind;
  Expression condition{};  // Of kIf and kWhile. The others have the constant 0.

  // Where the run goes on unless the condition holds. It lies behind the op only for kContinue and
  // a loop's kEnd, which go back to their kWhile.
  std::size_t target = 0;
};

// "if", "else", "while", "end", "break" and "continue", in the order of FlowOp::Kind.
inline constexpr std::array<std::string_view, 6> kFlowNames{"if",  "else",  "while",
                                                            "end", "break", "continue"};

using Op = std::variant<GateOp, MeasureOp, BarrierOp, SymbolicGateOp, ResetOp, ChannelOp, AssignOp,
                        FlowOp, ReadoutErrorOp, DelayOp>;

// Of a GateOp or a SymbolicGateOp, and otherwise null.
inline const GateOp* gate_of(const Op& op) {
  const auto* symbolic = std::get_if<SymbolicGateOp>(&op);
  return symbolic != nullptr ? symbolic->shape.get() : std::get_if<GateOp>(&op);
}

}  // namespace qstride
