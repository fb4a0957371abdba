#include "gates/channels.h"

#include <cmath>

#include "gates/unitary.h"
#include "tests/support/refusal.h"

namespace qstride::test {
namespace {

using Matrix = std::vector<Complex>;

Matrix evolve(const KrausSet& set, const Matrix& rho) {
  const auto n = static_cast<std::size_t>(std::lround(std::sqrt(rho.size())));
  Matrix result(rho.size());
  for (const Matrix& k : set) {
    for (std::size_t out = 0; out < n * n; ++out) {
      for (std::size_t in = 0; in < n * n; ++in) {
        result[out] += k[out / n * n + in / n] * rho[in] * std::conj(k[out % n * n + in % n]);
      }
    }
  }
  return result;
}

TEST(Channels, EachMovesTheBlochVectorAsDefined) {
  struct Case {
    std::string_view name;
    std::vector<double> params;
    double x, y, z;  // From (0.2, 0.4, 0.6).
  };
  const double coherence = std::exp(-1.0 / 3);
  const std::vector<Case> cases{
      {"depolarizing", {0.5}, 0.1, 0.2, 0.3},
      {"bit_flip", {0.25}, 0.2, 0.2, 0.3},
      {"phase_flip", {0.25}, 0.1, 0.2, 0.6},
      {"amplitude_damping", {0.36}, 0.16, 0.32, 0.744},
      {"phase_damping", {0.36}, 0.16, 0.32, 0.6},
      {"pauli_channel", {0.05, 0.1, 0.2}, 0.08, 0.2, 0.42},
      {"reset_error", {0.2, 0.3}, 0.1, 0.2, 0.2},
      {"thermal_relaxation",
       {100, 150, 50},
       0.2 * coherence,
       0.4 * coherence,
       1 - 0.4 * std::exp(-0.5)},
  };
  ASSERT_EQ(cases.size() + 3, channel_table().size());
  for (const Case& c : cases) {
    const Matrix rho =
        evolve(find_channel(c.name)->make({1, c.params}), {0.8, {0.1, -0.2}, {0.1, 0.2}, 0.2});
    EXPECT_LT(std::abs(2.0 * rho[2] - Complex(c.x, c.y)), 1e-15) << c.name;
    EXPECT_NEAR(rho[0].real(), (1 + c.z) / 2, 1e-15) << c.name;
    EXPECT_NEAR(rho[3].real(), (1 - c.z) / 2, 1e-15) << c.name;
  }
}

TEST(Channels, DepolarizingMixesSeveralQubitsTogether) {
  Matrix rho(16);
  rho[0] = rho[3] = rho[12] = rho[15] = 0.5;
  const Matrix mixed = evolve(find_channel("depolarizing")->make({2, {0.2}}), rho);
  for (std::size_t i = 0; i < 16; ++i) {
    EXPECT_LT(std::abs(mixed[i] - 0.8 * rho[i] - (i % 5 == 0 ? 0.05 : 0)), 1e-15);
  }
}

TEST(Channels, ATypedKrausSetIsMadeComplete) {
  KrausSet set{{1, 0, 0, 0.7071}, {0, 0.7071, 0, 0}};
  make_complete(set);
  EXPECT_NEAR(set[1][1].real(), std::sqrt(0.5), 1e-15);
  KrausSet transposed{{1, 0, 0, 0.7071}, {0, 0, 0.7071, 0}};
  EXPECT_THAT(refusal([&] { make_complete(transposed); }), HasSubstr("not complete"));
}

}  // namespace
}  // namespace qstride::test
