// What the random jobs leave out: rounding, special values, and independence of the threads.
#include <gtest/gtest.h>

#include <Eigen/Core>
#include <cmath>
#include <limits>

#include "kernels/tensor/operators.h"
#include "tests/tensor_cpu/operand.h"

namespace qstride::kernels::tensor::cpu::test {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

template <class Out, class In>
std::vector<Out> mapped(const Routines& routines, const std::vector<In>& in, Input input,
                        Type output) {
  std::vector<Out> out(in.size());
  const MapJob job{{{std::ssize(in), {1, 0, 0, 1}}}, {input}, {}, output};
  prepare(job, routines)({{in.data()}, out.data(), {1.0}, {}});
  return out;
}

template <class Real>
std::vector<Real> awkward_numbers() {
  using Limits = std::numeric_limits<Real>;
  std::vector<Real> numbers;
  for (const double x : {0.0, double{Limits::denorm_min()}, double{Limits::min()}, 1e-20, 0.6, 1.0,
                         88.9, 100.0, 709.9, 1e9, double{Limits::max()}, kInfinity<double>, kNan}) {
    numbers.insert(numbers.end(), {static_cast<Real>(x), static_cast<Real>(-x)});
  }
  return numbers;
}

// The error is measured against `size`, in units of the last place.
template <class Real>
bool agrees(Real got, long double exact, long double size, int units) {
  using Limits = std::numeric_limits<Real>;
  if (std::isnan(exact)) return std::isnan(got);
  if (got == static_cast<Real>(exact)) return true;
  return std::isfinite(static_cast<Real>(exact)) &&
         std::abs(got - exact) <= units * (Limits::epsilon() * size + Limits::denorm_min());
}

template <class Real>
void check_real_functions(Type type) {
  std::vector<Real> x = awkward_numbers<Real>();
  Random random(1);
  for (int i = 0; i < 2001; ++i) {
    x.push_back(std::ldexp(std::normal_distribution<Real>()(random), below(random, 24) - 14));
  }
  for (int i = 1; i < 440; ++i) x.push_back(i * std::acos(Real{0}));
  for (const Routines& routines : all_routines()) {
    for (int number = 0; number < std::ssize(qstride::tensor::kUnaryNames); ++number) {
      const auto op = static_cast<Unary>(number);
      const auto y = mapped<Real>(routines, x, {type, op}, type);
      for (std::size_t i = 0; i < x.size(); ++i) {
        const long double exact = apply<long double>(op, x[i]);
        ASSERT_TRUE(agrees(y[i], exact, std::abs(exact), 4))
            << routines.name << ": " << qstride::tensor::kUnaryNames[number] << " of " << x[i]
            << " is " << y[i] << ", not " << exact;
      }
    }
  }
}

TEST(TensorCpu, RealFunctionsAreGoodToFourUnits) {
  check_real_functions<float>(Type::kFloat32);
  check_real_functions<double>(Type::kFloat64);
}

TEST(TensorCpu, ComplexFunctionsAgreeWithTheStandardLibrary) {
  std::vector<Complex<double>> z;
  for (const double re : awkward_numbers<double>()) {
    for (const double im : awkward_numbers<double>()) z.push_back({re, im});
  }
  for (int i = 0; i < 64; ++i) z.push_back({std::sin(i) * i, std::cos(3 * i)});
  for (const Routines& routines : all_routines()) {
    const auto of = [&](Unary op) {
      return mapped<Complex<double>>(routines, z, {Type::kComplex128, op}, Type::kComplex128);
    };
    const std::array results{of(Unary::kAbs), of(Unary::kSqrt), of(Unary::kExp), of(Unary::kLog)};
    for (std::size_t i = 0; i < z.size(); ++i) {
      const std::complex<long double> w(z[i].re, z[i].im);
      const std::array<std::complex<long double>, 4> exact{abs(w), sqrt(w), exp(w), log(w)};
      for (std::size_t f = 0; f < exact.size(); ++f) {
        const long double size = std::abs(exact[f]);
        ASSERT_TRUE(agrees(results[f][i].re, exact[f].real(), size, 4) &&
                    agrees(results[f][i].im, exact[f].imag(), size, 4))
            << routines.name << ": function " << f << " of " << w;
      }
    }
  }
}

TEST(TensorCpu, DoublesAreRoundedToHalvesOnce) {
  const std::vector<double> x{
      1 + 0x1p-11 + 0x1p-40, 1 + 0x1p-11, 1 + 0x3p-11 - 0x1p-40, 65519.999999, 65520,
      0x1.0000001p-25,       -1e300};
  const std::vector<double> want{1 + 0x1p-10,       1,       1 + 0x1p-10,       65504,
                                 kInfinity<double>, 0x1p-24, -kInfinity<double>};
  std::vector<double> many;
  for (int i = 0; i < 5; ++i) many.insert(many.end(), x.begin(), x.end());
  for (const Routines& routines : all_routines()) {
    const auto halves = mapped<Eigen::half>(routines, many, {Type::kFloat64}, Type::kFloat16);
    const auto back = mapped<double>(routines, halves, {Type::kFloat16}, Type::kFloat64);
    for (std::size_t i = 0; i < many.size(); ++i)
      EXPECT_EQ(back[i], want[i % x.size()]) << routines.name << ' ' << i;
  }
}

TEST(TensorCpu, ExtremesPassOnANan) {
  constexpr std::int64_t kSide = 45;
  for (const Routines& routines : all_routines()) {
    for (const Semiring semiring : {Semiring::kMaxPlus, Semiring::kMinPlus}) {
      // Row i has its NaN in column i, and the last row has none.
      std::vector<double> a(kSide * kSide, 1.0);
      for (int i = 0; i + 1 < kSide; ++i) a[i * kSide + i] = kNan;
      const std::vector<double> zeros(a.size());
      std::vector<double> d(a.size());
      const auto check = [&](const Kernel& kernel, double scale) {
        kernel({{a.data(), zeros.data()}, d.data(), {scale}, {}});
        for (int i = 0; i + 1 < kSide; ++i)
          EXPECT_TRUE(std::isnan(d[i])) << routines.name << ' ' << i;
        EXPECT_EQ(d[kSide - 1], 1);
      };
      for (const auto [row, column] : {Pair{kSide, 1}, Pair{1, kSide}}) {
        const Axes m{{kSide, {row, 0, 0, 1}}};
        const Axes k{{kSide, {column, 1}}};
        check(prepare(ReduceJob{m, k, {}, addition(semiring)}, routines), 1);
        check(prepare(
                  ContractJob{
                      {}, m, {{kSide, {0, kSide, 0, kSide}}}, k, Type::kFloat64, {}, semiring},
                  routines),
              0);
      }
    }
  }
}

TEST(TensorCpu, LongSumsOfFloatsKeepTheirDigits) {
  constexpr std::int64_t kCount = 3'000'001;
  const std::vector<float> a(2 * kCount, 0.1F);
  for (const Routines& routines : all_routines()) {
    for (const auto [kept, folded] : {Pair{kCount, 1}, Pair{1, 2}}) {
      std::array<float, 2> d{};
      const ReduceJob job{{{2, {kept, 0, 0, 1}}}, {{kCount, {folded}}}, {Type::kFloat32}};
      prepare(job, routines)({{a.data()}, d.data(), {1.0}, {}});
      for (const float sum : d)
        EXPECT_NEAR(sum / (kCount * double{0.1F}), 1, 3e-6) << routines.name;
    }
  }
}

TEST(TensorCpu, ResultsDoNotDependOnTheThreads) {
  std::vector<float> a(600'000);
  for (std::size_t i = 0; i < a.size(); ++i) a[i] = std::sin(static_cast<float>(i));
  const auto product = [](std::int64_t m, std::int64_t n, std::int64_t k) {
    const ContractJob job{
        {}, {{m, {1, 0, 0, 1}}}, {{n, {0, k, 0, m}}}, {{k, {m, 1}}}, Type::kFloat32};
    return prepare(job, all_routines().front());
  };
  const ReduceJob sum{{}, {{std::ssize(a), {1}}}, {Type::kFloat32}};
  for (const Kernel& kernel :
       {product(600, 400, 400), product(12, 10, 50'000), prepare(sum, all_routines().front())}) {
    std::vector<float> alone(a.size());
    std::vector<float> shared(a.size());
    kernel({{a.data(), a.data()}, alone.data(), {1.0}, {nullptr, 1}});
    kernel({{a.data(), a.data()}, shared.data(), {1.0}, {nullptr, 5}});
    EXPECT_NE(alone[0], 0);
    EXPECT_TRUE(alone == shared);
  }
}

}  // namespace
}  // namespace qstride::kernels::tensor::cpu::test
