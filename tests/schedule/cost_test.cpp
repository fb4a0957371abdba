// What plans for an H100 cost. They depend on nothing but the circuit, so the figures are exact.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numbers>
#include <ostream>

#include "circuits/families.h"
#include "kernels/cuda/encode.h"
#include "simulator/circuit_gates.h"
#include "simulator/density/density.h"
#include "simulator/schedule/restore.h"
#include "simulator/schedule/scheduler.h"
#include "tests/support/random_circuits.h"

namespace qstride::test {
namespace {

struct Cost {
  std::size_t passes = 0;
  std::size_t steps = 0;

  bool operator==(const Cost&) const = default;
  friend std::ostream& operator<<(std::ostream& out, const Cost& cost) {
    return out << '{' << cost.passes << ", " << cost.steps << '}';
  }
};

kernels::PassLimits h100(Precision precision = Precision::kSingle) {
  return kernels::cuda::limits({kernels::cuda::geometry_for(precision, true), true});
}

Cost cost_of(const Circuit& circuit, schedule::QubitMap& map,
             Precision precision = Precision::kSingle) {
  const Wires wires = Wires::all(circuit.num_qubits());
  schedule::Scheduler scheduler(CircuitGates(circuit, wires), h100(precision), map);
  Cost cost;
  for (; scheduler.advance(); ++cost.passes) cost.steps += scheduler.pass().steps.size();
  map = scheduler.map();
  return cost;
}

Cost cost_of(const Circuit& circuit, Precision precision = Precision::kSingle) {
  schedule::QubitMap map(circuit.num_qubits());
  return cost_of(circuit, map, precision);
}

Circuit respelled(const Circuit& circuit, std::string_view name,
                  const std::function<void(Circuit&, const GateSpec&)>& expand) {
  Circuit other(circuit.num_qubits());
  for (const Op& op : circuit.ops()) {
    const GateSpec spec = std::get<GateOp>(op).spec();
    spec.gate == name ? expand(other, spec) : void(other.append(spec));
  }
  return other;
}

TEST(Cost, OfTheFamiliesAtThirtyQubits) {
  const std::map<std::string_view, std::pair<Cost, Cost>> expected{
      {"qft", {{5, 17}, {6, 20}}},        {"qv", {{30, 166}, {33, 249}}},
      {"rcs", {{15, 81}, {16, 128}}},     {"qaoa", {{14, 57}, {15, 79}}},
      {"hea", {{11, 65}, {14, 94}}},      {"ising", {{17, 83}, {19, 108}}},
      {"ucc", {{7, 25}, {7, 68}}},        {"adder", {{20, 73}, {20, 86}}},
      {"cliffordt", {{19, 58}, {18, 74}}}};
  for (const std::string_view family : family_names()) {
    const Circuit circuit = make_family(family, 30);
    EXPECT_EQ(cost_of(circuit), expected.at(family).first) << family;
    EXPECT_EQ(cost_of(circuit, Precision::kDouble), expected.at(family).second) << family;
  }
}

TEST(Cost, OfANoisyDensityMatrixOfFifteenQubits) {
  const Circuit circuit =
      respelled(make_family("hea", 15), "cx", [](Circuit& c, const GateSpec& g) {
        c.append(g);
        for (const int qubit : g.qubits) c.channel({"depolarizing", {qubit}, {0.002}});
      });
  const Outline outline(circuit);
  const Wires wires = Wires::all(15);
  for (const auto& [precision, expected] :
       {std::pair{Precision::kSingle, Cost{20, 107}}, {Precision::kDouble, {23, 170}}}) {
    schedule::Scheduler scheduler(density::each_op_once(circuit, outline, wires), h100(precision),
                                  schedule::QubitMap(30));
    Cost cost;
    for (; scheduler.advance(); ++cost.passes) cost.steps += scheduler.pass().steps.size();
    EXPECT_EQ(cost, expected);
  }
}

TEST(Cost, DoesNotDependOnSpelling) {
  const Circuit qaoa = make_family("qaoa", 28, 5);
  EXPECT_EQ(cost_of(qaoa), cost_of(respelled(qaoa, "rzz", [](Circuit& c, const GateSpec& g) {
              c.append("cx", g.qubits).append("rz", {g.qubits[1]}, g.params).append("cx", g.qubits);
            })));
  const Circuit qft = make_family("qft", 28, 5);
  EXPECT_EQ(cost_of(qft), cost_of(respelled(qft, "cp", [](Circuit& c, const GateSpec& g) {
              const double half = g.params[0] / 2;
              c.append("p", {g.qubits[0]}, {half}).append("cx", g.qubits);
              c.append("p", {g.qubits[1]}, {-half}).append("cx", g.qubits);
              c.append("p", {g.qubits[1]}, {half});
            })));
  const Circuit hea = make_family("hea", 28, 5);
  EXPECT_EQ(cost_of(hea), cost_of(respelled(hea, "ry", [](Circuit& c, const GateSpec& g) {
              c.append("sx", g.qubits).append("rz", g.qubits, {g.params[0] + std::numbers::pi});
              c.append("sx", g.qubits).append("rz", g.qubits, {std::numbers::pi});
            })));
}

TEST(Cost, OfLaddersStaysLowOnAChipWithoutCx) {
  const Circuit ucc = make_family("ucc", 28, 5);
  const Cost plain = cost_of(ucc);
  const Circuit with_cz = respelled(ucc, "cx", [](Circuit& c, const GateSpec& g) {
    c.append("h", {g.qubits[1]}).append("cz", g.qubits).append("h", {g.qubits[1]});
  });
  const Circuit with_ecr = respelled(ucc, "cx", [](Circuit& c, const GateSpec& g) {
    c.append("sdg", {g.qubits[0]}).append("x", {g.qubits[0]}).append("sx", {g.qubits[1]});
    c.append("ecr", g.qubits);
  });
  EXPECT_LE(cost_of(with_cz).passes, 2 * plain.passes);
  EXPECT_LE(cost_of(with_ecr).passes, 2 * plain.passes);
}

// Calls `visit` for each step of a CPU's plan for 20 qubits: with the number of zeros in its first
// 4 x 4 matrix, or -1 if it has none.
template <class Visit>
void for_each_cpu_step(const Circuit& circuit, Visit visit) {
  const Wires wires = Wires::all(20);
  schedule::Scheduler scheduler(CircuitGates(circuit, wires),
                                {.tile_bits = 15,
                                 .run_bits = 6,
                                 .block_width = 2,
                                 .selectors = 4,
                                 .tile_selectors = 4,
                                 .table_selectors = 8,
                                 .break_even_bits = 15},
                                schedule::QubitMap(20));
  while (scheduler.advance()) {
    for (const kernels::Step& step : scheduler.pass().steps) {
      const Complex* matrix = scheduler.coefficients().values.data() + step.matrix.offset;
      const bool is_pair = step.has_matrix && step.width() == 2;
      visit(is_pair ? std::count_if(matrix, matrix + 16, schedule::negligible) : -1);
    }
  }
}

TEST(Cost, OfControlledTurnsDoesNotRiseAfterADenseLayer) {
  Rng rng(1);
  Circuit circuit(20);
  for (int q = 0; q < 20; q += 2) {
    circuit.append({.gate = "unitary", .qubits = {q, q + 1}, .matrix = random_unitary(2, rng)});
  }
  for (int layer = 1; layer <= 20; ++layer) {
    for (int q = layer % 2; q < 19; q += 2) circuit.append("cry", {q, q + 1}, {0.3});
  }
  int schmidt_forms = 0;
  for_each_cpu_step(circuit, [&](std::ptrdiff_t zeros) { schmidt_forms += zeros == 2 ? 1 : 0; });
  EXPECT_LE(schmidt_forms, 10);
}

TEST(Cost, OfPairsThatTheirNeighboursMakeDenseIsThatOfSchmidtForms) {
  int steps = 0;
  int schmidt_forms = 0;
  for_each_cpu_step(make_family("rcs", 20), [&](std::ptrdiff_t zeros) {
    ++steps;
    schmidt_forms += zeros == 2 ? 1 : 0;
  });
  EXPECT_GT(schmidt_forms, 0.75 * steps);
}

// All but the last gate of each wire, and what they leave on the wires costs no step.
TEST(Cost, OfDensePairsIsThatOfTheirSchmidtForms) {
  const Circuit circuit = make_family("qv", 20);
  std::size_t steps = 0;
  std::size_t dense = 0;
  for_each_cpu_step(circuit, [&](std::ptrdiff_t zeros) {
    ++steps;
    if (zeros != 2) ++dense;
  });
  EXPECT_LE(steps, circuit.ops().size());
  EXPECT_LE(dense, 12);
}

TEST(Cost, OfXCxAndSwapIsNothing) {
  schedule::QubitMap map(30);
  map.live_bits = 30;
  const Mix permutations{.gates = {"x", "cx", "swap", "dcx"}, .control_chance = 0};
  EXPECT_EQ(cost_of(random_circuit(30, 2000, 1, permutations), map), Cost{});
}

TEST(Cost, OfNaturalOrderIsAtMostFourPasses) {
  for (const auto& [precision, qubits] :
       {std::pair{Precision::kSingle, 33}, {Precision::kDouble, 32}}) {
    for (const std::string_view family : {"qv", "cliffordt", "adder"}) {
      schedule::QubitMap map(qubits);
      cost_of(make_family(family, qubits), map, precision);
      EXPECT_LE(schedule::plan_restore(map, h100(precision)).size(), 4) << family;
    }
  }
}

}  // namespace
}  // namespace qstride::test
