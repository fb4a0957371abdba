// The suite of all back ends, on the card and on the host's interpreter of its programs.
#include <cstring>

#include "kernels/cuda/gpu.h"
#include "simulator/system.h"
#include "tests/gpu/interpreter.h"
#include "tests/support/backend_suite.h"

namespace qstride::test {
namespace {

namespace cuda = kernels::cuda;

// Every build of the tile kernel, with and without tensor cores.
template <class Make>
std::vector<BackendSubject> subjects(Make make, void (*copy)(void*, const void*, std::size_t)) {
  std::vector<BackendSubject> result;
  for (const Precision precision : {Precision::kSingle, Precision::kDouble}) {
    for (const bool large : {true, false}) {
      for (const bool tensor_cores : {true, false}) {
        if (!large && !tensor_cores) continue;  // Tensor-core targets run the other steps too.
        const cuda::Target target{cuda::geometry_for(precision, large), tensor_cores,
                                  large && precision == Precision::kSingle};
        result.push_back({
            .name = std::string(to_string(precision)) + (large ? "_large" : "_small") +
                    (tensor_cores ? "_tensor" : "_fma"),
            .precision = precision,
            .limits = [=](int /*qubits*/) { return cuda::limits(target); },
            .make = [=](const kernels::Shape& shape) { return make(target, shape); },
            .copy = copy,
        });
      }
    }
  }
  return result;
}

std::vector<BackendSubject> interpreted() {
  return subjects(
      [](const cuda::Target& target, const auto& shape) { return make_interpreter(target, shape); },
      [](void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); });
}

std::vector<BackendSubject> on_card() {
  if (!system_info().gpu) return {};
  return subjects(
      [](cuda::Target target, const auto& shape) {
        const cuda::Target best = cuda::best_target(shape.precision);
        target.tensor_cores &= best.tensor_cores;
        target.warp_groups &= best.warp_groups;
        return cuda::make_backend(target, shape, /*threads=*/2);
      },
      cuda::copy);
}

INSTANTIATE_TEST_SUITE_P(Interpreter, BackendSuite, testing::ValuesIn(interpreted()), subject_name);
INSTANTIATE_TEST_SUITE_P(Gpu, BackendSuite, testing::ValuesIn(on_card()), subject_name);

TEST(Gpu, RunsTheBackendSuite) {
  const SystemInfo info = system_info();
  if (!info.gpu) GTEST_SKIP() << info.no_gpu_reason;
  EXPECT_EQ(on_card().size(), interpreted().size());
}

}  // namespace
}  // namespace qstride::test
