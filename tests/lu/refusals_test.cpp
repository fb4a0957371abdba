// What slogdet refuses, and how it says so.
#include <array>

#include "simulator/tensor/slogdet.h"
#include "tests/support/refusal.h"

namespace qstride::test {
namespace {

using tensor::view;

TEST(SlogdetRefuses, MatricesThatItCannotFactor) {
  const auto of = [](const tensor::Layout& layout) {
    return refusal([&] { tensor::slogdet_layouts(layout); });
  };
  EXPECT_THAT(of({.extents = {5, 2, 3}}), AllOf(HasSubstr("(5, 2, 3)"), HasSubstr("square")));
  EXPECT_THAT(of({.extents = {4}}), HasSubstr("(4)"));
  EXPECT_THAT(of({tensor::Type::kFloat16, {2, 2}}), HasSubstr("does not take float16"));
  EXPECT_THAT(of({tensor::Type::kComplex32, {2, 2}}), HasSubstr("to complex64"));
  EXPECT_THAT(of({.extents = {1 << 21, 1 << 21}}), HasSubstr("the limit is 1048576"));
}

TEST(SlogdetRefuses, OutputsThatDoNotFit) {
  std::array<double, 32> memory{};
  std::array<float, 2> narrow{};
  double* const data = memory.data();
  const tensor::SlogdetOutputs good{view(data + 8, {2}), view(data + 10, {2})};
  const auto with = [&](const tensor::SlogdetOutputs& outputs) {
    return refusal([&] { tensor::slogdet(view(data, {2, 2, 2}), outputs); });
  };
  EXPECT_EQ(with(good), "(accepted)");
  EXPECT_THAT(with({view(data + 8, {1}), good.log_abs}), StartsWith("sign is float64 of"));
  EXPECT_THAT(with({good.sign, view(narrow.data(), {2})}), StartsWith("log_abs is float32"));
  EXPECT_THAT(with({good.sign, view(data + 10, {2}, {}, 0)}), StartsWith("log_abs is on GPU 0"));
  EXPECT_THAT(with({good.sign, view(data + 9, {2})}), StartsWith("log_abs overlaps sign"));
  EXPECT_THAT(with({good.sign, good.log_abs, view(data, {2, 2, 2})}),
              StartsWith("inverse overlaps the batch"));
  EXPECT_THAT(with({good.sign, good.log_abs, view(data + 16, {2, 2, 2}, {4, 1, 2})}),
              StartsWith("axis 2 of inverse has the stride 2"));
  EXPECT_THAT(with({good.sign, good.log_abs, {}, view(static_cast<double*>(nullptr), {2})}),
              AllOf(StartsWith("condition"), HasSubstr("null")));
}

}  // namespace
}  // namespace qstride::test
