// The classical half of one branch of a run, and the ops that read and write it.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "circuits/circuit.h"

namespace qstride {

// The classical bits and the variables, all 0 at first. A copy is one allocation.
class Classical {
 public:
  explicit Classical(const Circuit& circuit);

  bool bit(int clbit) const { return (words_[clbit / kWordBits] >> clbit % kWordBits & 1) != 0; }
  void set_bit(int bit, bool value, int variable = kClbits);

  // Classical bit i is bit i % 64 of word i / 64.
  std::span<const std::uint64_t> clbit_words() const { return {words_.data(), first_variable_}; }

  // Stores the outcome for op.qubits[entry].
  void record(const MeasureOp& op, std::size_t entry, bool outcome) {
    set_bit(op.clbits[entry], outcome, op.variable);
  }

  // The value of the op's bits, and their replacement by another.
  std::size_t read(const ReadoutErrorOp& op) const;
  void record(const ReadoutErrorOp& op, std::size_t value);

  // The rest take expressions and ops of the same circuit, and its parameter_values(), which a
  // bound circuit does not need. They throw InputError for a fault such as a division by zero.
  Value evaluate(const Expression& expression, const Parameters& values = {}) const;

  // `variables` are the circuit's.
  void assign(const AssignOp& op, std::span<const Variable> variables,
              const Parameters& values = {});

  // The index of the op that follows `op`, which stands at `index`.
  std::size_t next(const FlowOp& op, std::size_t index, const Parameters& values = {}) const {
    return evaluate(op.condition, values).is_true() ? index + 1 : op.target;
  }

  auto operator<=>(const Classical&) const = default;

 private:
  std::size_t first_variable_;
  std::vector<std::uint64_t> words_;  // The classical bits, then a word for each variable.
};

// As describe(const GateOp&, Action&). Throws InputError if an angle is not finite.
void describe(const SymbolicGateOp& op, const Classical& classical, const Parameters& values,
              Action& action);

}  // namespace qstride
