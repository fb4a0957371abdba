#include "tests/support/symbolic_circuits.h"

#include <string>
#include <variant>

namespace qstride::test {

Circuit symbolic_copy(const Circuit& circuit) {
  Circuit copy(circuit.num_qubits());
  int count = 0;
  for (const Op& op : circuit.ops()) {
    const GateSpec spec = std::get<GateOp>(op).spec();
    std::vector<Expression> angles;
    for (const double value : spec.params) {
      Expression& angle = angles.emplace_back(Value(value));
      if (++count % 7 == 0) continue;
      const std::string name = std::string("t").append(std::to_string(count));
      copy.add_parameter(name, value);
      angle = Expression::parameter(name);
      if (count % 4 != 0) continue;
      angle = Expression::apply(Operator::kSubtract, angle,
                                Expression::apply(Operator::kSin, Expression::parameter("t1")));
    }
    copy.append_symbolic(spec, angles);
  }
  return copy;
}

std::vector<double> random_angles(std::size_t count, std::uint32_t seed) {
  Rng rng(seed);
  std::vector<double> angles(count);
  for (double& angle : angles) angle = 14 * rng.uniform() - 7;
  return angles;
}

}  // namespace qstride::test
