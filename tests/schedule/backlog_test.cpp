// Branches for which there is no memory start again, and end as they would have.
#include <gtest/gtest.h>

#include "simulator/branch/brancher.h"
#include "tests/support/random_circuits.h"

namespace qstride::test {
namespace {

TEST(Backlog, ShotsThatStartAgainTakeTheSameWay) {
  for (const int qubits : {5, 15}) {
    Circuit circuit = entangler(qubits);
    for (int bit = 0; bit < 5; ++bit) {
      circuit.measure({bit}, {bit}).reset({bit}).append("ry", {bit}, {1.0 + bit});
      circuit.begin_if(Expression::bits({bit})).append("cx", {bit, (bit + 1) % 5}).end_block();
    }
    circuit.measure({0, 2, 4}, {5, 6, 7});
    RunOptions run;
    run.shots = 300;
    run.seed = 1;
    const auto with_room_for = [&](std::size_t states) {
      return branch::run_branches(circuit, Outline(circuit), {.device = Device::kCpu}, run, states);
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

}  // namespace
}  // namespace qstride::test
