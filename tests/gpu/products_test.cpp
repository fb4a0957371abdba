// The parts that wide steps cut a pass into do what the pass does.
#include "kernels/cuda/products.h"

#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "kernels/cuda/encode.h"
#include "tests/support/pass_reference.h"
#include "tests/support/random_pass.h"
#include "tests/support/reference.h"

namespace qstride::test {
namespace {

void multiply_in_place(const kernels::cuda::Product& product, const Complex* matrix,
                       Amplitudes& state) {
  const kernels::Index size = kernels::bit(product.places.size());
  for (kernels::Index column = 0; column < kernels::bit(product.columns.size()); ++column) {
    const kernels::Index first = product.origin ^ combine(product.columns, column);
    Amplitudes before;
    for (kernels::Index p = 0; p < size; ++p) {
      before.push_back(state.at(first ^ combine(product.places, p)));
    }
    for (kernels::Index p = 0; p < size; ++p) {
      state[first ^ combine(product.places, p)] =
          std::inner_product(before.begin(), before.end(), matrix + p * size, Complex());
    }
  }
}

TEST(Products, ThePartsOfAPassDoWhatItDoes) {
  namespace cuda = kernels::cuda;
  constexpr int kBits = 15;
  const kernels::PassLimits limits = cuda::limits({cuda::geometry_for(Precision::kDouble, true)});
  std::mt19937_64 random(1);
  std::normal_distribution<double> normal;
  int products = 0;
  for (kernels::Index rank = 0; rank < 6; ++rank) {
    const PassRecipe recipe{.address_bits = kBits,
                            .live_bits = kBits - static_cast<int>(rank % 3),
                            .steps = 3,
                            .min_width = 6,
                            .max_width = 7,
                            .rearranges = rank % 2 == 0};
    const auto [pass, coefficients] = random_pass(limits, recipe, random);
    const kernels::Shape shape{
        .precision = Precision::kDouble, .address_bits = kBits, .rank = rank};
    const auto parts = cuda::cut_at_products(pass, shape);
    if (parts.empty()) continue;
    Amplitudes expected(kernels::bit(kBits));
    for (Complex& amplitude : expected) amplitude = {normal(random), normal(random)};
    Amplitudes state = expected;
    run_pass_reference(shape, pass, coefficients, expected);
    for (const auto& part : parts) {
      if (const auto* product = std::get_if<cuda::Product>(&part)) {
        multiply_in_place(*product, product->matrix.in(coefficients.values.data()), state);
        ++products;
      } else {
        run_pass_reference(shape, std::get<kernels::Pass>(part), coefficients, state);
      }
    }
    EXPECT_LT(distance(state, expected), 1e-11) << rank;
  }
  EXPECT_GE(products, 4);
}

}  // namespace
}  // namespace qstride::test
