// Circuits planned for an H100's limits, run through the interpreter of its programs.
#include <gtest/gtest.h>

#include <numeric>

#include "circuits/families.h"
#include "simulator/circuit_gates.h"
#include "simulator/density/density.h"
#include "simulator/readout.h"
#include "simulator/schedule/scheduler.h"
#include "tests/gpu/interpreter.h"
#include "tests/support/noisy_circuits.h"
#include "tests/support/random_circuits.h"
#include "tests/support/reference.h"

namespace qstride::test {
namespace {

constexpr int kQubits = 15;

class GpuPlans : public testing::TestWithParam<Precision> {
 protected:
  void SetUp() override {
    // Plan this small state with the care that a large one gets.
    limits_.break_even_bits = 10;
    backend_ = make_interpreter(target_, {GetParam(), kQubits}, &counts_);
  }

  void apply(const Circuit& circuit) {
    const Wires wires = Wires::all(circuit.num_qubits());
    schedule::Scheduler scheduler(CircuitGates(circuit, wires), limits_, map_);
    while (scheduler.advance()) backend_->run(scheduler.pass(), scheduler.coefficients(), {});
    map_ = scheduler.map();
    apply_reference(circuit, expected_);

    std::vector<std::uint64_t> all(expected_.size());
    std::iota(all.begin(), all.end(), 0);
    ASSERT_LT(distance(Readout(*backend_, map_, Wires::all(kQubits)).amplitudes(all), expected_),
              target_.geometry.single() ? 5e-6 : 1e-12);
  }

  kernels::cuda::Target target_{kernels::cuda::geometry_for(GetParam(), true), true,
                                GetParam() == Precision::kSingle};
  kernels::PassLimits limits_ = kernels::cuda::limits(target_);
  InterpreterCounts counts_;
  std::unique_ptr<kernels::Backend> backend_;
  schedule::QubitMap map_{kQubits};
  Amplitudes expected_ = reference_state(Circuit(kQubits));
};

TEST_P(GpuPlans, RunTheFamiliesOnTensorCoresWithoutBankConflicts) {
  for (const std::string_view family : family_names()) {
    SCOPED_TRACE(family);
    apply(make_family(family, kQubits));
  }
  EXPECT_GT(counts_.tensor_steps, 100);
  EXPECT_EQ(counts_.other_steps, 0);
  EXPECT_LE(counts_.bank_conflicts, counts_.tensor_steps / 100);
}

TEST_P(GpuPlans, RunRandomCircuits) {
  apply(random_circuit(kQubits, 250, 1, {.max_width = 6}));
  EXPECT_GT(counts_.other_steps, 0);
}

TEST_P(GpuPlans, RunADensityMatrix) {
  const Circuit circuit = random_noisy_circuit(kQubits / 2, 40, 1);
  const Wires wires = Wires::all(circuit.num_qubits());
  const Outline outline(circuit);
  schedule::Scheduler scheduler(density::each_op_once(circuit, outline, wires), limits_, map_);
  while (scheduler.advance()) backend_->run(scheduler.pass(), scheduler.coefficients(), {});
  const Amplitudes expected = reference_kraus_sum(circuit);
  std::vector<std::uint64_t> all(expected.size());
  std::iota(all.begin(), all.end(), 0);
  EXPECT_LT(
      distance(Readout(*backend_, scheduler.map(), wires.doubled()).amplitudes(all), expected),
      target_.geometry.single() ? 5e-6 : 1e-12);
  EXPECT_GT(counts_.tensor_steps, 2 * counts_.other_steps);
}

TEST_P(GpuPlans, RunTheWidestGatesBackToBack) {
  apply(entangler(kQubits));
  Rng rng(1);
  Circuit circuit(kQubits);
  GateSpec gate{.gate = "unitary", .qubits = {14, 13, 12, 11, 10, 9, 8, 7, 6, 5}};
  gate.matrix = random_unitary(10, rng);
  circuit.append(gate);
  gate.qubits = {0, 2, 4, 6, 8, 10, 12, 14, 1, 3};
  apply(circuit.append(gate).append("h", {5}));
}

TEST_P(GpuPlans, SendALoneGateToTheDirectKernel) {
  apply(entangler(kQubits));
  for (int qubit = 0; qubit < kQubits; ++qubit) {
    apply(Circuit(kQubits).append(qubit % 2 == 0 ? "rx" : "rz", {qubit}, {0.3}));
    apply(Circuit(kQubits).append("fsim", {qubit, (qubit + 4) % kQubits}, {0.3, 0.4}));
  }
  EXPECT_EQ(counts_.direct_passes, 2 * kQubits);
}

INSTANTIATE_TEST_SUITE_P(Interpreter, GpuPlans,
                         testing::Values(Precision::kSingle, Precision::kDouble),
                         [](const auto& info) { return std::string(to_string(info.param)); });

}  // namespace
}  // namespace qstride::test
