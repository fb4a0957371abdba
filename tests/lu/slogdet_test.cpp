// slogdet against matrices whose determinant and inverse are known in closed form.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <random>
#include <span>

#include "tests/lu/subject.h"

namespace qstride::test {
namespace {

constexpr double kInf = std::numeric_limits<double>::infinity();

double one_norm(const Number* matrix, int order) {
  std::vector<double> sums(order);
  for (int i = 0; i < order * order; ++i) sums[i % order] += std::sqrt(std::norm(matrix[i]));
  return *std::ranges::max_element(sums);
}

// D + u v^T with its rows shuffled. It is dense, and Sherman and Morrison give its inverse.
struct Known {
  Known(int order, int count, bool complex) : matrices{{}, {count, order, order}} {
    std::mt19937 random(order);
    const auto draw = [&](double least, double most) {
      const double size = std::uniform_real_distribution(least, most)(random);
      if (complex) return std::polar(size, static_cast<double>(random() % 1000));
      return Number(random() % 2 == 0 ? size : -size);
    };
    while (std::ssize(answers.sign) < count) {
      Numbers d(order);
      Numbers u(order);
      Numbers v(order);
      Number lemma = 1;
      for (int i = 0; i < order; ++i) {
        d[i] = draw(0.5, 2);
        u[i] = draw(0, 1);
        v[i] = draw(0, 1.5);
        lemma += v[i] * u[i] / d[i];
      }
      if (std::abs(lemma) < 0.3 * std::sqrt(order)) continue;
      Number logarithm = std::log(lemma);
      std::vector<int> rows(order);
      std::iota(rows.begin(), rows.end(), 0);
      for (int i = 0; i < order; ++i) {
        const int other = static_cast<int>(random() % (i + 1));
        std::swap(rows[i], rows[other]);
        logarithm += std::log(other == i ? d[i] : -d[i]);
      }
      Numbers right(order);
      for (int j = 0; j < order; ++j) right[j] = v[rows[j]] / d[rows[j]] / lemma;
      const std::size_t first = matrices.numbers.size();
      for (int i = 0; i < order; ++i) {
        const Number left = u[i] / d[i];
        for (int j = 0; j < order; ++j) {
          matrices.numbers.push_back((rows[i] == j ? d[j] : 0) + u[rows[i]] * v[j]);
          answers.inverse.push_back((rows[j] == i ? 1.0 / d[i] : 0) - left * right[j]);
        }
      }
      answers.sign.push_back(std::polar(1.0, logarithm.imag()));
      answers.log_abs.emplace_back(logarithm.real());
      answers.condition.emplace_back(one_norm(&matrices.numbers[first], order) *
                                     one_norm(&answers.inverse[first], order));
    }
  }

  // Of the matrix `index`, in whatever was asked for.
  void expect(const Answers& got, int index, double epsilon) const {
    const std::int64_t size = matrices.extents[1] * matrices.extents[2];
    const double condition = answers.condition[index].real();
    const double tolerance = 8 * epsilon * (condition + static_cast<double>(size));
    SCOPED_TRACE(testing::Message() << "matrix " << index << " of order " << matrices.extents[1]);
    EXPECT_LT(std::abs(got.sign[index] - answers.sign[index]), std::min(tolerance, 1e-2));
    EXPECT_LT(std::abs(got.log_abs[index] - answers.log_abs[index]), std::min(tolerance, 1e-2));
    if (!got.condition.empty()) {
      EXPECT_NEAR(got.condition[index].real() / condition, 1, std::min(tolerance, 1e-2));
    }
    if (got.inverse.empty()) return;
    double error = 0;
    for (std::int64_t i = index * size; i < (index + 1) * size; ++i) {
      error += std::norm(got.inverse[i] - answers.inverse[i]);
    }
    EXPECT_LT(std::sqrt(error), std::min(tolerance, 1e-1));
  }

  Matrices matrices;
  Answers answers;
};

// One for each of a device's methods. A GPU gives the last to cuSOLVER.
std::vector<int> order_of_each_method(bool gpu) {
  return gpu ? std::vector{3, 8, 13, 32, 70, 520, 1030} : std::vector{3, 13, 45};
}

TEST_P(Slogdet, IsRightAtEveryOrder) {
  std::vector<int> orders(35);
  std::iota(orders.begin(), orders.end(), 1);
  orders.insert(orders.end(), {47, 64, 97});
  if (on_gpu()) orders.insert(orders.end(), {63, 65, 128, 255, 256, 257, 512, 513, 1024, 1025});
  for (const int order : orders) {
    const int count = order <= 8 ? 37 : order < 1000 ? 3 : 8;
    const Known known(order, count, complex());
    for (const Wanted wanted : {Wanted{false, false}, Wanted{order % 3 != 0, order % 3 != 1}}) {
      const Answers got = run(known.matrices, wanted);
      for (int i = 0; i < count; ++i) known.expect(got, i, epsilon());
    }
  }
}

TEST_P(PublicSlogdet, GivesTheSameBitsOnAnyNumberOfThreads) {
  for (const auto& [order, count] : {std::pair{4, 5000}, {45, on_gpu() ? 3000 : 80}, {390, 1}}) {
    const Known known(order, count, complex());
    const Wanted wanted{count > 1 || !complex(), false};
    const Answers got = run(known.matrices, wanted, 3);
    for (int i = count - 1; i >= 0; i -= 7) known.expect(got, i, epsilon());
    EXPECT_TRUE(got == run(known.matrices, wanted, 1)) << order;
  }
}

TEST_P(Slogdet, KeepsBadMatricesToThemselves) {
  for (const int order : order_of_each_method(on_gpu())) {
    Known known(order, 9, complex());
    const auto at = [&](int index, int i, int j) -> Number& {
      return known.matrices.numbers[(index * order + i) * order + j];
    };
    for (int i = 0; i < order; ++i) {
      at(1, order / 2, i) = 0;
      at(2, i, 0) = 0;
      at(3, order - 1, i) = order > 1024 ? 0 : at(3, 1, i);  // cuSOLVER leaves a rounding error.
      at(7, i, 0) = 0;
    }
    at(5, 0, order - 1) = std::nan("");
    at(6, order - 1, 1) = -kInf;
    at(7, 0, 1) = kInf;
    for (const bool inverts : {false, true}) {
      const Answers got = run(known.matrices, {inverts, inverts});
      for (const int good : {0, 4, 8}) known.expect(got, good, epsilon());
      for (const int bad : {1, 2, 3, 5, 6, 7}) {
        SCOPED_TRACE(testing::Message() << "matrix " << bad << " of order " << order);
        const auto is = [&](Number number, double if_singular) {
          return bad < 4 ? number == if_singular : std::isnan(number.real());
        };
        EXPECT_TRUE(is(got.sign[bad], 0)) << got.sign[bad];
        EXPECT_TRUE(is(got.log_abs[bad], -kInf)) << got.log_abs[bad];
        if (!inverts) continue;
        EXPECT_TRUE(is(got.condition[bad], kInf)) << got.condition[bad];
        const auto inverse = std::span(got.inverse).subspan(bad * order * order, order * order);
        EXPECT_TRUE(std::ranges::all_of(inverse, [](Number x) { return std::isnan(x.real()); }));
      }
    }
  }
}

TEST_P(Slogdet, NeitherOverflowsNorUnderflows) {
  for (const int order : order_of_each_method(on_gpu())) {
    for (const int direction : {-1, 1}) {
      const int exponent = direction * (single() ? 110 : 1000);
      Known known(order, 2, complex());
      for (Number& entry : known.matrices.numbers) entry *= std::ldexp(1, exponent);
      Answers got = run(known.matrices);
      for (Number& entry : got.inverse) entry *= std::ldexp(1, exponent);
      for (int i = 0; i < 2; ++i) {
        const double shift = order * exponent * std::numbers::ln2;
        const double error = (got.log_abs[i] - known.answers.log_abs[i]).real() / shift - 1;
        EXPECT_LT(std::abs(error), 20 * epsilon());
        got.log_abs[i] = known.answers.log_abs[i];
        known.expect(got, i, epsilon());
      }
    }
  }
}

TEST_P(Slogdet, TakesPivotsFromBothEndsOfTheRange) {
  const Number phase = complex() ? Number(1, 1) : 1;
  for (const int order : order_of_each_method(on_gpu())) {
    for (const int exponent : {single() ? -146 : -1071, single() ? 125 : 1021}) {
      // The identity, but for a corner of ((0, 3), (4, 2)) x, or ((2, 4), (4, 2)) x.
      const Number x = phase * std::ldexp(1, exponent);
      Matrices matrices{Numbers(2 * order * order), {2, order, order}};
      for (int index = 0; index < 2; ++index) {
        Number* const matrix = &matrices.numbers[index * order * order];
        for (int i = 2; i < order; ++i) matrix[i * order + i] = 1;
        matrix[0] = 2.0 * index * x;
        matrix[1] = (3.0 + index) * x;
        matrix[order] = 4.0 * x;
        matrix[order + 1] = 2.0 * x;
      }
      const Answers got = run(matrices, {false, false});
      const double logarithm = std::log(12 * std::norm(phase)) + 2 * exponent * std::numbers::ln2;
      for (int index = 0; index < 2; ++index) {
        EXPECT_NEAR(got.log_abs[index].real() / logarithm, 1, 4 * epsilon()) << order;
        EXPECT_LT(std::abs(got.sign[index] + phase * phase / std::norm(phase)), 4 * epsilon());
      }
    }
  }
}

TEST_P(PublicSlogdet, TakesAnyStrides) {
  for (const std::int64_t n : order_of_each_method(on_gpu())) {
    // Column-major with gaps, the rows reversed, and the batch transposed and broadcast.
    const Known known(static_cast<int>(n), 6, complex());
    const std::int64_t size = 2 * n * n;
    Matrices strided{
        Numbers(6 * size, std::nan("")), {2, 1, 3, n, n}, {size, 5, 2 * size, -1, 2 * n}, n};
    for (std::int64_t i = 0; i < 6 * n * n; ++i) {
      const std::int64_t index = i / (n * n);
      strided.numbers[n + index / 3 * size + index % 3 * 2 * size - i / n % n + i % n * 2 * n] =
          known.matrices.numbers[i];
    }
    const Answers got = run(strided);
    for (int i = 0; i < 6; ++i) known.expect(got, i, epsilon());

    const Answers same = run({known.matrices.numbers, {2, n, n}, {0, n, 1}}, {false, false});
    known.expect(same, 0, epsilon());
    EXPECT_EQ(same.log_abs[1], same.log_abs[0]);
  }
}

TEST_P(PublicSlogdet, TakesEmptyMatricesAndEmptyBatches) {
  EXPECT_TRUE((run({{}, {2, 0, 0}}) == Answers{{1, 1}, {0, 0}, {}, {1, 1}}));
  EXPECT_TRUE((run({{}, {3, 0, 4, 4}}) == Answers{}));
  EXPECT_TRUE((run({{0, 1, 1, 0}, {2, 2}}) == Answers{{-1}, {0}, {0, 1, 1, 0}, {1}}));
}

INSTANTIATE_TEST_SUITE_P(On, Slogdet, testing::ValuesIn(lu_subjects(true)),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(On, PublicSlogdet, testing::ValuesIn(lu_subjects(false)),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace qstride::test
