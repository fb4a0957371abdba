#include "circuits/formats/qasm/gate_algebra.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <optional>

#include "circuits/formats/qasm/reader.h"
#include "gates/power.h"

namespace qstride::qasm {
namespace {

using Matrix = std::vector<Complex>;

// Angle i of the inverse is angle order[i] of the gate, negated, kept or taken from pi.
struct InverseRule {
  const Gate* gate;
  std::array<int, kMaxGateParams> order{0, 1, 2, 3};
  int forms = 0;  // A digit in base 3 for each angle.

  std::vector<Expression> angles(const std::vector<Expression>& given) const {
    std::vector<Expression> result;
    for (int i = 0, rest = forms; i < std::ssize(given); ++i, rest /= 3) {
      const Expression& angle = given[order[i]];
      result.push_back(
          rest % 3 == 0   ? Expression::apply(Operator::kNegate, angle)
          : rest % 3 == 1 ? angle
                          : Expression::apply(Operator::kSubtract, Value(std::numbers::pi), angle));
    }
    return result;
  }
};

std::vector<double> constants(const std::vector<Expression>& angles) {
  std::vector<double> numbers;
  for (const Expression& angle : angles) {
    if (angle.constant() == nullptr) throw InputError("a fractional power needs constant angles");
    numbers.push_back(angle.constant()->real());
  }
  return numbers;
}

Matrix numbers_of(const Gate& gate, const std::vector<Expression>& angles) {
  Matrix numbers;
  gate.fill(constants(angles), numbers);
  return numbers;
}

Matrix adjoint(const Matrix& numbers, Action::Kind kind) {
  const auto size = static_cast<std::size_t>(std::lround(std::sqrt(numbers.size())));
  Matrix result(numbers.size());
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    result[i] = std::conj(numbers[kind == Action::Kind::kMatrix ? i % size * size + i / size : i]);
  }
  return result;
}

// Tries the table's rows at angles of no special value, so that a new row needs no rule of its own.
std::optional<InverseRule> find_inverse(const Gate& gate) {
  std::vector<Expression> angles{Value(0.37), Value(0.91), Value(1.73), Value(2.59)};
  angles.resize(gate.params.size());
  const Matrix wanted = adjoint(numbers_of(gate, angles), gate.kind);
  const auto is_near = [](Complex a, Complex b) { return std::abs(a - b) < 1e-12; };
  for (const Gate& other : gate_table()) {
    if (other.fill == nullptr || other.kind != gate.kind || other.params.size() != angles.size() ||
        other.num_controls != gate.num_controls) {
      continue;
    }
    for (InverseRule rule{&other}; rule.forms < std::pow(3, angles.size()); ++rule.forms) {
      do {
        if (std::ranges::equal(numbers_of(other, rule.angles(angles)), wanted, is_near))
          return rule;
      } while (std::next_permutation(rule.order.begin(), rule.order.begin() + angles.size()));
    }
  }
  return std::nullopt;
}

void invert(AppliedGate& applied) {
  static const auto rules = [] {
    std::vector<std::optional<InverseRule>> found;
    for (const Gate& gate : gate_table()) {
      found.push_back(gate.fill != nullptr ? find_inverse(gate) : std::nullopt);
    }
    return found;
  }();
  const Gate& gate = *applied.gate;
  GateSpec& spec = applied.spec;
  if (const auto& rule = rules[&gate - gate_table().data()]) {
    applied.gate = rule->gate;
    applied.angles = rule->angles(applied.angles);
    return;
  }
  const bool is_matrix = gate.kind == Action::Kind::kMatrix;
  Matrix& numbers = is_matrix ? spec.matrix : spec.entries;
  numbers = adjoint(gate.fill != nullptr ? numbers_of(gate, applied.angles) : numbers, gate.kind);
  const auto targets = spec.qubits.begin() + gate.num_controls;
  spec.controls.insert(spec.controls.end(), spec.qubits.begin(), targets);
  spec.control_values.resize(spec.controls.size(), 1);
  spec.qubits.erase(spec.qubits.begin(), targets);
  applied.gate = &find_gate(is_matrix ? "unitary" : "diagonal");
  applied.angles.clear();
}

}  // namespace

void invert(std::vector<AppliedGate>& gates) {
  std::ranges::reverse(gates);
  for (AppliedGate& gate : gates) invert(gate);
}

AppliedGate raise(std::span<const AppliedGate> gates, std::span<const int> qubits,
                  std::span<const double> exponents) {
  Circuit local(kMaxPowerQubits);
  for (const AppliedGate& applied : gates) {
    GateSpec spec = applied.spec;
    spec.params = constants(applied.angles);
    for (std::vector<int>* wires : {&spec.qubits, &spec.controls}) {
      for (int& wire : *wires)
        wire = static_cast<int>(std::ranges::find(qubits, wire) - qubits.begin());
    }
    local.append_row(*applied.gate, spec);
  }
  const std::size_t size = std::size_t{1} << qubits.size();
  Matrix matrix(size * size);
  for (std::size_t i = 0; i < size; ++i) matrix[i * size + i] = 1;
  Action action;
  for (const Op& op : local.ops()) {
    describe(std::get<GateOp>(op), action);
    multiply_from_left(action, matrix);
  }
  for (const double exponent : exponents) raise_unitary(matrix, exponent);
  if (qubits.empty()) return {&find_gate("gphase"), {}, {Value(std::arg(matrix[0]))}};
  return {&find_gate("unitary"), {.qubits = {qubits.begin(), qubits.end()}, .matrix = matrix}};
}

}  // namespace qstride::qasm
