// The C++ side of initial states, subsystems and sharing. tests/python has each device and
// precision.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <numeric>

#include "simulator/simulator.h"
#include "simulator/state/spectrum.h"
#include "tests/support/files.h"
#include "tests/support/random_circuits.h"
#include "tests/support/reference.h"
#include "tests/support/refusal.h"

namespace qstride::test {
namespace {

Simulator on_cpu() { return Simulator({.device = Device::kCpu}); }

TEST(Spectrum, FindsPlantedEigenvaluesAtAnyRank) {
  Rng rng(1);
  for (const int qubits : {1, 3, 7}) {
    const int size = 1 << qubits;
    const std::vector<Complex> vectors = random_unitary(qubits, rng);
    for (const int rank : {0, 1, size / 2, size}) {
      std::vector<double> planted(size);
      std::iota(planted.begin(), planted.begin() + rank, -1.5);
      std::vector<Complex> matrix(vectors.size());
      for (int i = 0; i < size * size; ++i) {
        for (int k = 0; k < rank; ++k) {
          matrix[i] +=
              planted[k] * vectors[k * size + i / size] * std::conj(vectors[k * size + i % size]);
        }
      }
      std::ranges::sort(planted);
      EXPECT_THAT(eigenvalues(matrix, 1, {}),
                  testing::Pointwise(testing::DoubleNear(1e-10), planted));
    }
  }
}

TEST(Subsystems, AgreeWithTheReference) {
  for (std::uint32_t seed = 0; seed < 20; ++seed) {
    const Circuit circuit = random_circuit(9, static_cast<int>(2 * seed), seed);
    const Circuit other = random_circuit(9, 20, seed + 100);
    const Amplitudes vector = reference_state(circuit);
    const Amplitudes second = reference_state(other);
    Amplitudes expected(std::size_t{1} << 14);  // Of qubits 0 to 6.
    Complex overlap = 0;
    for (std::size_t i = 0; i < vector.size(); ++i) {
      overlap += std::conj(vector[i]) * second[i];
      for (std::size_t j = 0; j < 128; ++j) {
        expected[i % 128 * 128 + j] += vector[i] * std::conj(vector[i / 128 * 128 + j]);
      }
    }
    const std::vector low{0, 1, 2, 3, 4, 5, 6};
    const State state = on_cpu().state(circuit);
    EXPECT_LT(distance(state.reduced(low), expected), 1e-12) << seed;
    EXPECT_LT(std::abs(state.overlap(on_cpu().state(other)) - overlap), 1e-12) << seed;
    if (seed % 10 != 5) continue;
    const State matrix = on_cpu().state(circuit, {}, Method::kDensity);
    EXPECT_NEAR(matrix.entropy(low), state.entropy(low), 1e-10) << seed;
  }
}

TEST(Sharing, TheMemoryFollowsTheStateAndOutlivesIt) {
  std::shared_ptr<void> memory;
  Amplitudes expected = reference_state(entangler(5));
  {
    State state = on_cpu().state(entangler(5));
    memory = state.share();
    state.apply(random_circuit(5, 20, 1));
  }
  apply_reference(random_circuit(5, 20, 1), expected);
  const auto* first = static_cast<const Complex*>(memory.get());
  EXPECT_LT(distance({first, first + 32}, expected), 1e-12);
}

TEST(InitialStates, ASavedFileLoadsAndNoShorterOneDoes) {
  const ScratchFolder folder;
  const std::filesystem::path path = folder.path() / "state.npy";
  const State saved = on_cpu().state(entangler(2));
  saved.save(path);
  {
    const InitialState initial = InitialState::load(path);
    EXPECT_NEAR(on_cpu().state(Circuit(2), {}, Method::kDensity, &initial).fidelity(saved), 1,
                1e-12);
  }
  const std::string whole = read_file(path);
  for (std::size_t size = 0; size < whole.size(); ++size) {
    std::ofstream(path, std::ios::binary) << whole.substr(0, size);
    EXPECT_THAT(refusal([&] { InitialState::load(path); }),
                HasSubstr(size < 6 ? "is not a .npy file" : "is cut short"));
  }
}

}  // namespace
}  // namespace qstride::test
