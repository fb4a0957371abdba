// The suite of all back ends, on every instruction set that this processor runs.
#include <cstring>

#include "kernels/cpu/cpu.h"
#include "kernels/cpu/instruction_set.h"
#include "tests/support/backend_suite.h"

namespace qstride::test {
namespace {

std::vector<BackendSubject> subjects() {
  std::vector<BackendSubject> result;
  for (const auto& set : kernels::cpu::instruction_sets()) {
    std::string name(set.name);
    std::erase(name, '-');
    for (const Precision precision : {Precision::kSingle, Precision::kDouble}) {
      result.push_back({
          .name = name + (precision == Precision::kSingle ? "_single" : "_double"),
          .precision = precision,
          .limits = [=](int qubits) { return kernels::cpu::limits(precision, qubits); },
          .make = [&set](const auto& shape) { return kernels::cpu::make_backend(shape, 3, set); },
          .copy = [](void* to, const void* from, std::size_t size) { std::memcpy(to, from, size); },
      });
    }
  }
  return result;
}

INSTANTIATE_TEST_SUITE_P(Cpu, BackendSuite, testing::ValuesIn(subjects()), subject_name);

}  // namespace
}  // namespace qstride::test
