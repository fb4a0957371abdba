// How shots are spread over memory, batches and chunks changes none of their outcomes.
#include <gmock/gmock.h>

#include "simulator/branch/trajectories.h"
#include "tests/support/noisy_circuits.h"
#include "tests/support/random_circuits.h"

namespace qstride::test {
namespace {

TEST(Backlog, ShotsThatStartAgainTakeTheSameWay) {
  for (const int qubits : {5, 15}) {
    Circuit circuit = entangler(qubits);
    for (int bit = 0; bit < 5; ++bit) {
      circuit.measure({bit}, {bit}).reset({bit}).append("ry", {bit}, {1.0 + bit});
      circuit.channel({bit % 2 == 0 ? "depolarizing" : "amplitude_damping", {bit}, {0.05}});
      circuit.begin_if(Expression::bits({bit})).append("cx", {bit, (bit + 1) % 5}).end_block();
    }
    circuit.measure({0, 2, 4}, {5, 6, 7});
    RunOptions run;
    run.shots = 300;
    run.seed = 1;
    const auto with_room_for = [&](std::size_t states) {
      return branch::run_branches(circuit, Outline(circuit), {.device = Device::kCpu}, run,
                                  {.most_states = states});
    };
    const Result roomy = with_room_for(100);
    EXPECT_GT(roomy.samples.counts().size(), 20);
    for (const std::size_t states : {1, 2}) {
      const Result tight = with_room_for(states);
      EXPECT_GT(tight.passes, roomy.passes);
      EXPECT_EQ(tight.samples.counts(), roomy.samples.counts()) << qubits << ' ' << states;
    }
  }
}

TEST(Backlog, AveragesDoNotDependOnTheSizeOfBatchesOrChunks) {
  for (std::uint32_t seed = 1; seed <= 8; ++seed) {
    const int qubits = seed == 1 ? 14 : 3 + static_cast<int>(seed);
    const Circuit circuit = circuit_with_channels(qubits, 80, seed, 0.01 * seed);
    const Options options{.device = Device::kCpu};
    RunOptions run;
    run.shots = seed == 1 ? 20 : 100;
    run.seed = seed;
    run.observables = local_paulis(qubits);
    const auto result_with = [&](std::size_t rows, std::size_t states, std::size_t chunk) {
      return branch::run_branches(
          circuit, Outline(circuit), options, run,
          {branch::Strategy{Engine(options, qubits, 0), rows}, states, chunk});
    };
    const Result one_by_one = result_with(1, 1, 1);
    for (const Result& result : {result_with(1, 9, 100), result_with(4, 1, 100),
                                 result_with(16, 9, 70), result_with(128, 9, 100)}) {
      const auto near = testing::DoubleNear(1e-12);
      EXPECT_THAT(result.expectations, testing::Pointwise(near, one_by_one.expectations));
      EXPECT_THAT(result.standard_errors, testing::Pointwise(near, one_by_one.standard_errors));
    }
  }
}

}  // namespace
}  // namespace qstride::test
