#include <numbers>

#include "circuits/classical/classical.h"
#include "circuits/classical/expression_text.h"
#include "tests/support/refusal.h"

namespace qstride::test {
namespace {

TEST(Expression, ComputesWithExactIntegersAndRealDivision) {
  const std::vector<std::pair<std::string, Value>> cases{
      {"1/2", 0.5},
      {"2*3 + pi/4", 6 + std::numbers::pi / 4},
      {"-2^2", -4.0},
      {"2 ** 3 ** 2", 512.0},
      {"2 ** -1", 0.5},
      {"7 - 2 - 1", 4},
      {"div(-7, 2) * 10 + -7 % 2", -31},
      {"1 << 63 > 0", 1},
      {"18446744073709551615 - 1", ~std::uint64_t{1}},
      {"int(255, 8)", -1},
      {"uint(-1.9, 4)", 15},
      {"xor(6, 3) | 8 & ~0", 13},
      {"!0 && 0.5 || 0", 1},
      {"popcount(11) + floor(sqrt(5))", 5.0},
  };
  for (const auto& [text, value] : cases) {
    EXPECT_EQ(to_string(parse_expression(text)), to_string(value)) << text;
  }
}

TEST(Expression, ItsTextKeepsTheStructureOfEveryPairOfOperators) {
  const Expression x = Expression::bits({0, 1});
  const Expression y = Expression::bits({2, 0});
  const Expression z = Value(-3);
  Classical classical(Circuit(1, 3));
  classical.set_bit(0, true);
  classical.set_bit(1, true);
  const auto outcome = [&](const Expression& expression) {
    std::string text;
    const std::string fault = refusal([&] { text = to_string(classical.evaluate(expression)); });
    return text + fault;
  };
  const auto apply = [](std::size_t row, const Expression& a, const Expression& b) {
    return Expression::apply(static_cast<Operator>(row), a,
                             operator_table()[row].operands == 2 ? b : Expression());
  };
  for (std::size_t outer = 0; outer < operator_table().size(); ++outer) {
    for (std::size_t inner = 0; inner < operator_table().size(); ++inner) {
      const Expression part = apply(inner, x, y);
      if (part.is_real() && operator_table()[outer].typing == OperatorInfo::Typing::kIntegers) {
        continue;
      }
      for (const Expression& whole : {apply(outer, part, z), apply(outer, z, part)}) {
        const std::string text = to_string(whole);
        if (text.find("nan") != std::string::npos) continue;
        EXPECT_EQ(outcome(parse_expression(text)), outcome(whole)) << text;
      }
    }
  }
}

TEST(Expression, TheLowestIntegerReadsBackAsAnInteger) {
  const Value lowest = compute(Operator::kInvert, ~std::uint64_t{0});
  EXPECT_EQ(*parse_expression(to_string(Expression(lowest))).constant(), lowest);
}

TEST(Expression, AnyNameServesAsAParameter) {
  for (const char* name : {"θ[12]", "pi", "a b", "2x", "sin"}) {
    EXPECT_EQ(parse_expression(to_string(Expression::parameter(name))).node()->parameter, name);
  }
}

TEST(Expression, RefusesBadTextAndGrowthBeyondTheLimits) {
  const auto fault = [](const std::string& text) {
    return refusal([&] { parse_expression(text); });
  };
  EXPECT_THAT(fault("2 t"), HasSubstr(R"(expected an operator at "t")"));
  EXPECT_THAT(fault("(1"), HasSubstr("at the end"));
  EXPECT_THAT(fault("sine(1)"), HasSubstr(R"(did you mean "sin"?)"));
  EXPECT_THAT(fault("t & 1"), HasSubstr("takes integers"));
  EXPECT_THAT(fault("1 % 0"), HasSubstr("division by zero"));
  EXPECT_THAT(fault(std::string(100'000, '(')), HasSubstr("nested too deeply"));
  Expression doubled = Expression::parameter("t");
  const auto grow = [&] {
    for (int i = 0; i < 20; ++i) doubled = Expression::apply(Operator::kAdd, doubled, doubled);
  };
  EXPECT_THAT(refusal(grow), HasSubstr("100000 terms"));
}

}  // namespace
}  // namespace qstride::test
