#include "gates/kraus_channel.h"

#include <cmath>
#include <random>

#include "gates/readout_error.h"
#include "tests/support/refusal.h"

namespace qstride::test {
namespace {

using Kind = KrausForm::Kind;
using testing::DoubleNear;
using testing::ElementsAre;

// The largest difference between the sums of K (x) conj(K).
double gap(const KrausSet& a, const KrausSet& b) {
  double worst = 0;
  for (std::size_t i = 0; i < a[0].size(); ++i) {
    for (std::size_t j = 0; j < a[0].size(); ++j) {
      Complex sum = 0;
      for (const auto& k : a) sum += k[i] * std::conj(k[j]);
      for (const auto& k : b) sum -= k[i] * std::conj(k[j]);
      worst = std::max(worst, std::abs(sum));
    }
  }
  return worst;
}

KrausForm form_of(std::string_view name, const ChannelArguments& arguments) {
  const KrausChannel channel(*find_channel(name), arguments);
  EXPECT_LT(gap(channel.form().kraus, channel.type().make(arguments)), 2e-15) << name;
  return channel.form();
}

TEST(KrausForm, FindsMixturesOfPaulisHoweverTheyAreWritten) {
  const KrausForm damping = form_of("phase_damping", {1, {0.36}});
  EXPECT_EQ(damping.kind, Kind::kPauli);
  EXPECT_THAT(damping.weights, ElementsAre(DoubleNear(0.9, 1e-15), DoubleNear(0.1, 1e-15)));
  EXPECT_THAT(damping.paulis, ElementsAre(PauliMasks{0, 0}, PauliMasks{0, 1}));

  const KrausForm given = form_of("pauli_error", {2, {0.1, 0.6}, {}, {"XY", "ZI"}});
  EXPECT_THAT(given.paulis, ElementsAre(PauliMasks{0, 1}, PauliMasks{0, 0}, PauliMasks{3, 2}));
  EXPECT_EQ(form_of("depolarizing", {3, {0.1}}).paulis.size(), 64);
  EXPECT_EQ(form_of("amplitude_damping", {1, {0}}).paulis.size(), 1);
  EXPECT_EQ(form_of("reset_error", {1, {0.1, 0.1}}).kind, Kind::kPauli);
}

TEST(KrausForm, KeepsAMixtureOfUnitaries) {
  const double h = std::sqrt(0.1);
  const double i = std::sqrt(0.7);
  const KrausForm form =
      form_of("kraus", {1, {}, {{h, 0, 0, {0, h}}, {i, 0, 0, i}, {0, 0, 0, 0}, {h, h, h, -h}}});
  EXPECT_EQ(form.kind, Kind::kUnitary);
  EXPECT_THAT(form.weights,
              ElementsAre(DoubleNear(0.7, 1e-15), DoubleNear(0.2, 1e-15), DoubleNear(0.1, 1e-15)));
}

TEST(KrausForm, RelaxationIsADiagonalAJumpAndAFlipOfPhase) {
  const KrausForm form = form_of("thermal_relaxation", {1, {100, 150, 1}});
  EXPECT_EQ(form.kind, Kind::kGeneral);
  ASSERT_EQ(form.kraus.size(), 3);
  EXPECT_THAT(form.kraus[0], ElementsAre(testing::_, 0.0, 0.0, testing::_));
  EXPECT_THAT(form.kraus[1], ElementsAre(0.0, testing::_, 0.0, 0.0));
  EXPECT_THAT(form.kraus[2], ElementsAre(-form.kraus[2][3], 0.0, 0.0, testing::_));
  EXPECT_EQ(form_of("thermal_relaxation", {1, {100, 200, 1}}).kraus.size(), 2);
}

TEST(KrausForm, ALargeSetShrinksToTheSizeOfABasis) {
  std::mt19937 random(5);
  std::normal_distribution<double> normal(0, 0.05);
  KrausSet set(40, std::vector<Complex>(16));
  for (auto& matrix : set) {
    for (Complex& entry : matrix) entry = {normal(random), normal(random)};
  }
  EXPECT_EQ(form_of("kraus", {2, {}, set}).kraus.size(), 16);
}

TEST(ReadoutError, RowsMustBeDistributions) {
  EXPECT_NEAR(ReadoutError({0.33333, 0.66666, 0, 1}).row(0)[0], 1.0 / 3, 1e-15);
  EXPECT_THAT(refusal([] { ReadoutError({0.9, 0.2, 0.1, 0.8}); }), HasSubstr("row 0"));
  EXPECT_THAT(refusal([] { ReadoutError({1, 0, -0.1, 1.1}); }), HasSubstr("holds -0.1"));
  EXPECT_THAT(refusal([] { ReadoutError({1}); }), HasSubstr("2^k rows"));
}

}  // namespace
}  // namespace qstride::test
