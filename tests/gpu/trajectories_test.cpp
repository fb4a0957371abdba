// A shot's events depend on the seed alone, so batches planned for an H100, and run through the
// interpreter, must give the averages that single trajectories give on the CPU.
#include "simulator/branch/trajectories.h"

#include <gmock/gmock.h>

#include "tests/gpu/interpreter.h"
#include "tests/support/noisy_circuits.h"

namespace qstride::test {
namespace {

class GpuTrajectories : public testing::TestWithParam<Precision> {};

TEST_P(GpuTrajectories, ShareAPlanAndStayOnTensorCores) {
  constexpr int kWires = 14;
  constexpr std::size_t kRows = 4;
  const bool single = GetParam() == Precision::kSingle;
  const kernels::cuda::Target target{kernels::cuda::geometry_for(GetParam(), true), true, single};
  InterpreterCounts counts;
  const Engine card(
      GetParam(), kWires, kernels::cuda::limits(target),
      [&](const kernels::Shape& shape) { return make_interpreter(target, shape, &counts); });
  const Options one_thread{.device = Device::kCpu, .threads = 1};

  const Circuit circuit = circuit_with_channels(kWires, 100, 1, 0.05);
  RunOptions run;
  run.shots = 12;
  run.seed = 1;
  run.observables = local_paulis(kWires);
  const auto averages = [&](const Engine& engine, std::size_t rows) {
    return branch::run_branches(circuit, Outline(circuit), one_thread, run,
                                {.strategy = branch::Strategy{engine, rows}})
        .expectations;
  };
  EXPECT_THAT(averages(card.for_rows(1 << 10), kRows),
              testing::Pointwise(testing::DoubleNear(single ? 5e-6 : 1e-12),
                                 averages(Engine(one_thread, kWires, 0), 1)));
  EXPECT_GT(counts.patches, 10);
  EXPECT_GT(counts.tensor_steps, 10 * counts.other_steps);
}

INSTANTIATE_TEST_SUITE_P(Interpreter, GpuTrajectories,
                         testing::Values(Precision::kSingle, Precision::kDouble),
                         [](const auto& info) { return std::string(to_string(info.param)); });

}  // namespace
}  // namespace qstride::test
