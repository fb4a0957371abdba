// The symbolic angles of a circuit, numbered, and quick to evaluate for any row.
#pragma once

#include <cstddef>
#include <unordered_map>
#include <vector>

#include "circuits/classical/classical.h"
#include "simulator/variational/parameter_rows.h"

namespace qstride::variational {

// A *symbol* numbers a node of an angle's expression. The first are the parameters, in the ansatz's
// order, and an operation comes after its operands.
class Angles {
 public:
  struct Node {
    enum class Kind { kParameter, kConstant, kOperation };

    Kind kind = Kind::kParameter;
    Value constant{};
    Operator op{};
    int a = 0;  // The operands' symbols. An operator that takes one has a constant for b.
    int b = 0;
  };

  // Variables and classical bits count as 0, as they are throughout a static circuit.
  explicit Angles(const Ansatz& ansatz);

  const std::vector<Node>& nodes() const { return nodes_; }

  // For an angle of the circuit that is no constant.
  int symbol_of(const Expression& angle) const { return symbols_.at(angle.node()); }

  // Throws InputError, naming the row and the op, if the value is not finite.
  double value(int symbol, const ParameterRows& rows, std::size_t row) const {
    return symbol < parameters_ ? rows.at(row, symbol) : checked_value(symbol, rows, row);
  }

 private:
  int add(const Expression& expression, const Ansatz& ansatz, const Classical& zeros);
  Value evaluate(int symbol, const ParameterRows& rows, std::size_t row) const;
  double checked_value(int symbol, const ParameterRows& rows, std::size_t row) const;

  int parameters_;
  std::vector<Node> nodes_;
  std::unordered_map<const Expression::Node*, int> symbols_;
};

}  // namespace qstride::variational
