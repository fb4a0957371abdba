// Known answers through the public calls, and what they refuse.
#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <stdexcept>

#include "kernels/errors.h"
#include "simulator/tensor/operations.h"
#include "tests/support/refusal.h"

namespace qstride::test {
namespace {

using tensor::Layout;
using tensor::view;
using testing::ElementsAre;

Layout doubles(tensor::Extents extents, tensor::Extents strides = {}) {
  return {tensor::Type::kFloat64, std::move(extents), std::move(strides)};
}

std::string planning(const tensor::Equation& equation, const tensor::Operands& operands) {
  return refusal([&] { plan_contract(equation, operands); });
}

TEST(Calls, MultiplyMatrices) {
  const std::array a{1.0, 2.0, 3.0, 4.0, 5.0, 6.0};
  std::array<double, 4> d{};
  tensor::contract("ab,cb->ac", {view(a.data(), {2, 3}), view(a.data(), {2, 3})},
                   view(d.data(), {2, 2}));
  EXPECT_THAT(d, ElementsAre(14, 32, 32, 77));
}

TEST(Calls, APlanRunsAgainAndDoesNotReadCWhenBetaIsZero) {
  const tensor::Plan plan =
      tensor::plan_contract("ab,b", {.inputs = {doubles({2, 2}), doubles({2})}, .c = doubles({2})});
  EXPECT_EQ(plan.output(), doubles({2}, {1}));
  const std::array a{1.0, 2.0, 3.0, 4.0};
  std::array<double, 2> d{NAN, NAN};
  plan.run({a.data(), a.data(), d.data()}, d.data(), {.beta = 0});
  EXPECT_THAT(d, ElementsAre(5, 11));
  plan.run({a.data(), a.data(), d.data()}, d.data(), {.alpha = 2, .beta = -1});
  EXPECT_THAT(d, ElementsAre(5, 11));
  plan.run({a.data(), a.data(), d.data()}, d.data());
  EXPECT_THAT(d, ElementsAre(10, 22));
  EXPECT_THAT(refusal([&] { plan.run({a.data()}, d.data()); }), HasSubstr("takes 3 addresses"));
}

TEST(Calls, FollowEinsumsRulesForTheOutput) {
  const auto shape = [](const char* equation, std::vector<Layout> inputs) {
    return tensor::plan_contract(equation, {std::move(inputs)}).output().extents;
  };
  EXPECT_THAT(shape("bxa, xB", {doubles({2, 3, 4}), doubles({3, 5})}), ElementsAre(5, 4, 2));
  EXPECT_THAT(shape("a...,...a", {doubles({2, 7, 1}), doubles({4, 2})}), ElementsAre(7, 4));
  EXPECT_THAT(shape("αβ,β→->→α", {doubles({2, 3}), doubles({3, 4})}), ElementsAre(4, 2));
}

TEST(Refusals, NameTheMode) {
  const tensor::Operands two{{doubles({2, 3}), doubles({4, 5})}};
  EXPECT_EQ(planning("ab,bc->ac", two),
            "mode 'b' has the extent 3 in operand 0, but 4 in operand 1");
  EXPECT_THAT(planning({{{7, 90}, {90, 8}}, {}}, two), StartsWith("mode 90 has the extent 3"));
  EXPECT_THAT(planning("éé,cd", two), StartsWith("mode 'é' has the extent 2 in operand 0, but 3"));
  EXPECT_THAT(planning("a...,c...", two), StartsWith("axis -1 of \"...\""));
  EXPECT_THAT(planning("ab,cd->aa", two), StartsWith("mode 'a' is repeated in the output"));
  EXPECT_THAT(planning("ab,cd->z", two), StartsWith("mode 'z' is in the output, but in no"));
  EXPECT_THAT(planning("ab,cd->a", {two.inputs, doubles({3})}), HasSubstr("but 3 in c"));
  EXPECT_THAT(planning("ab,cd->a", {two.inputs, {}, doubles({3})}), HasSubstr("3 in the output"));
  EXPECT_THAT(planning("ab,cd->ab", {two.inputs, {}, doubles({2, 3}, {2, 1})}),
              StartsWith("the output overlaps itself along mode 'a'"));
  EXPECT_THAT(refusal([] {
                tensor::plan_permute("ab->a", {{doubles({2, 3})}});
              }),
              StartsWith("mode 'b' is missing from the output"));
}

TEST(Refusals, NameTheOperand) {
  EXPECT_THAT(planning("a,a", {{doubles({2}), {tensor::Type::kFloat64, {2}, {}, 1}}}),
              StartsWith("operand 0 is on the CPU, but operand 1 is on GPU 1"));
  EXPECT_THAT(planning("ab", {{doubles({2})}}), StartsWith("operand 0 has 1 modes"));
  EXPECT_THAT(planning("a", {{doubles({-2})}}), StartsWith("axis 0 of operand 0"));
  EXPECT_THAT(planning("a", {{doubles({2}, {1, 1})}}), HasSubstr("2 strides"));
  EXPECT_THAT(planning("......", {{doubles({2})}}), HasSubstr("more than one"));
  EXPECT_THAT(refusal([] { return tensor::Equation("ab-c"); }), HasSubstr("'-' at position 2"));
  EXPECT_THAT(refusal([] { return tensor::Equation("a\xff"); }), HasSubstr("byte at position 1"));
}

TEST(Refusals, GiveTheLimits) {
  constexpr std::int64_t kHuge = std::int64_t{1} << 40;
  EXPECT_EQ(planning("...", {{doubles(tensor::Extents(64, 1))}}), "(accepted)");
  EXPECT_THAT(planning("...", {{doubles(tensor::Extents(65, 1))}}), HasSubstr("the limit is 64"));
  EXPECT_THAT(planning("...,a", {{doubles(tensor::Extents(64, 1)), doubles({1})}}),
              StartsWith("the output has 65 modes"));
  EXPECT_THAT(planning("ab", {{doubles({kHuge, kHuge})}}), HasSubstr("the limit is 1 EiB"));
  EXPECT_THAT(planning("a", {{doubles({kHuge}, {-kHuge})}}), HasSubstr("the limit is 1 EiB"));
  EXPECT_THAT(planning("a,b", {{doubles({kHuge}), doubles({kHuge})}}), StartsWith("the output"));
  const Layout square = doubles({1 << 24, 1 << 24});
  EXPECT_THAT(planning("ab,bc", {{square, square}}), HasSubstr("2^62"));
}

TEST(Calls, APollMayComputeAndMayStopTheCall) {
  constexpr std::int64_t kCount = 1 << 20;
  const double one = 1;
  const double two = 2;
  const auto sum = [](const double& term, const tensor::Execution& execution) {
    double total = 0;
    tensor::reduce("a->", view(&term, {kCount}, {0}), view(&total, {}), {},
                   {.execution = execution});
    return total;
  };
  int polls = 0;
  const auto compute = [&] {
    ++polls;
    EXPECT_EQ(sum(two, {.threads = 1}), 2 * kCount);
  };
  EXPECT_EQ(sum(one, {.threads = 1, .poll = compute}), kCount);
  EXPECT_GT(polls, 0);
  EXPECT_THROW(sum(one, {.threads = 1, .poll = [] { throw std::range_error("stop"); }}),
               std::range_error);
}

TEST(Refusals, ComeBeforeIntermediatesExhaustTheMemory) {
  const Layout same = doubles({1 << 22}, {0});
  const tensor::Plan plan = tensor::plan_contract("a,b,a,b->", {{same, same, same, same}},
                                                  {.path = {{0, 1}, {0, 2}, {0, 1}}});
  const double a = 1;
  double d = 0;
  EXPECT_THAT(refusal<ResourceError>([&] {
                plan.run({&a, &a, &a, &a}, &d);
              }),
              StartsWith("the intermediates need 128 TiB"));
}

TEST(Refusals, CoverAddresses) {
  std::array<double, 8> x{1, 2, 3, 4, 5, 6, 7, 8};
  const auto copying = [&](const char* equation, const tensor::ConstView& from,
                           const tensor::View& to) {
    return refusal([&] { tensor::permute(equation, from, to); });
  };
  const tensor::View square = view(x.data(), {2, 2});
  EXPECT_THAT(copying("ab->ba", square, square), StartsWith("the output overlaps operand 0"));
  EXPECT_THAT(copying("ab->ab", square, view(&x[3], {2, 2})), StartsWith("the output overlaps"));
  EXPECT_EQ(copying("ab->ab", square, square), "(accepted)");
  EXPECT_EQ(copying("a->a", view(x.data(), {4}, {2}), view(&x[1], {4}, {2})), "(accepted)");
  EXPECT_THAT(x, ElementsAre(1, 1, 3, 3, 5, 5, 7, 7));
  EXPECT_THAT(copying("ab->ab", {nullptr, square.layout}, square), HasSubstr("null address"));
  EXPECT_THAT(copying("ab->ab", {reinterpret_cast<char*>(&x[4]) + 1, square.layout}, square),
              HasSubstr("not a multiple of 8"));
  const tensor::View other = view(&x[4], {2, 2});
  EXPECT_THAT(refusal([&] {
                tensor::contract("ab,bc", {other, square}, square);
              }),
              StartsWith("the output overlaps operand 1"));
  EXPECT_THAT(refusal([&] {
                tensor::contract("ab,bc", {other, other}, square, {},
                                 {.c = view(x.data(), {2, 2}, {1, 2})});
              }),
              StartsWith("the output overlaps c"));
}

}  // namespace
}  // namespace qstride::test
