// Each row of the gate table, alone, against the reference.
#include <algorithm>

#include "tests/conformance/fixture.h"

namespace qstride::test {
namespace {

using testing::PrintToString;

// `gate` on the first `width` of `qubits`, controlled by the rest: open, closed, closed, open...
GateSpec placed(const Gate& gate, int width, const std::vector<int>& qubits, Rng& rng) {
  GateSpec spec = random_arguments(gate, {qubits.begin(), qubits.begin() + width}, rng);
  spec.controls.assign(qubits.begin() + width, qubits.end());
  for (std::size_t i = 0; i < spec.controls.size(); ++i)
    spec.control_values.push_back(i % 3 == 0 ? 0 : 1);
  return spec;
}

std::vector<int> some_of(int num_qubits, int count, Rng& rng) {
  std::vector<int> qubits = rng.permutation(num_qubits);
  qubits.resize(count);
  return qubits;
}

std::string label(const GateSpec& spec) {
  return spec.gate + " " + spec.pauli + PrintToString(spec.qubits) +
         (spec.controls.empty() ? "" : " if " + PrintToString(spec.controls));
}

void then_gate(Scenario& scenario, int num_qubits, const GateSpec& spec) {
  scenario.then(label(spec), Circuit(num_qubits).append(spec));
}

TEST_P(Conformance, EveryGateBare) {
  check([](auto& scenarios) {
    Rng rng(1);
    for (const Gate& gate : gate_table()) {
      const int width = width_of(gate, 2);
      const int n = std::max(width, 1);
      const GateSpec spec = placed(gate, width, rng.permutation(width), rng);
      Scenario& scenario = scenarios.emplace_back(label(spec), Circuit(n).append(spec));
      then_gate(scenario.then("entangled", entangler(n)), n, spec);
    }
  });
}

TEST_P(Conformance, EveryGateOnLowMiddleAndTopQubits) {
  check([](auto& scenarios) {
    Rng rng(2);
    const Scenario start("entangled", entangler(kWide));
    for (const Gate& gate : gate_table()) {
      Scenario& scenario = scenarios.emplace_back(start);
      for (const auto& qubits : placements(width_of(gate, 3), kWide)) {
        then_gate(scenario, kWide, random_arguments(gate, qubits, rng));
      }
    }
  });
}

TEST_P(Conformance, EveryGateWithOpenAndClosedControls) {
  check([](auto& scenarios) {
    Rng rng(3);
    const Scenario start("entangled", entangler(kWide));
    for (const Gate& gate : gate_table()) {
      Scenario& scenario = scenarios.emplace_back(start);
      const int width = width_of(gate, 2);
      for (const int used : {width + 1, width + 3, kWide}) {
        then_gate(scenario, kWide, placed(gate, width, some_of(kWide, used, rng), rng));
      }
    }
  });
}

// Many controls select a small part of the state. Here that part is all that is not zero.
TEST_P(Conformance, TwelveAndMoreControlsThatHold) {
  check([](auto& scenarios) {
    Rng rng(4);
    for (const char* name : {"x", "z", "u", "swap", "gphase", "pauli_rot", "unitary", "diagonal"}) {
      for (const int controls : {12, 14}) {
        const Gate& gate = find_gate(name);
        const int width = width_of(gate, 2);
        const GateSpec spec = placed(gate, width, some_of(kWide, width + controls, rng), rng);
        Circuit circuit(kWide);
        for (int i = 0; i < controls; ++i) {
          circuit.append("ry", {spec.controls[i]}, {spec.control_values[i] == 1 ? 2.9 : 0.2});
        }
        if (width > 0) append_gates(circuit, entangler(width), spec.qubits);
        scenarios.emplace_back(label(spec), circuit.append(spec));
      }
    }
  });
}

TEST_P(Conformance, UnitariesAndDiagonalsOfEveryWidth) {
  check([](auto& scenarios) {
    Rng rng(5);
    const Scenario start("entangled", entangler(kWide));
    for (const char* name : {"unitary", "diagonal"}) {
      for (int width = 1; width <= kMaxMatrixQubits; ++width) {
        const GateSpec spec = placed(find_gate(name), width, rng.permutation(width), rng);
        const Circuit bare = Circuit(width).append(spec);
        scenarios.emplace_back(label(spec), bare)
            .then("entangled", entangler(width))
            .then("again", bare);

        Scenario& wide = scenarios.emplace_back(start);
        for (const int controls : {0, 2}) {
          then_gate(wide, kWide,
                    placed(find_gate(name), width, some_of(kWide, width + controls, rng), rng));
        }
      }
    }
  });
}

TEST_P(Conformance, PauliRotationsOfEveryWidth) {
  check([](auto& scenarios) {
    Rng rng(6);
    const Scenario start("entangled", entangler(kWide));
    for (int width = 1; width <= kWide; ++width) {
      Scenario& scenario = scenarios.emplace_back(start);
      GateSpec spec = placed(find_gate("pauli_rot"), width, some_of(kWide, width, rng), rng);
      then_gate(scenario, kWide, spec);
      for (const char letter : {'I', 'X', 'Y', 'Z'}) {
        spec.pauli.assign(width, letter);
        then_gate(scenario, kWide, spec);
      }
    }
  });
}

}  // namespace
}  // namespace qstride::test
