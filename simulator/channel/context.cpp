#include "simulator/channel/context.h"

#include <array>
#include <cmath>
#include <limits>
#include <sstream>

#include "gates/errors.h"
#include "simulator/channel/channel.h"
#include "simulator/tensor/operations.h"

namespace qstride::channel {
namespace {

constexpr double kExactEntry = 1e-10;

// The bar is of first order. Beyond this, the determinant is within four bars of 0.
constexpr double kWidestBar = 0.25;

void check_entries(const ArrayView<double>& numbers, const char* name, const char* limits,
                   const std::function<bool(std::int64_t)>& is_valid) {
  for (std::int64_t i = 0, count = volume(numbers.shape); i < count; ++i) {
    if (std::isfinite(numbers.data[i]) && is_valid(i)) continue;
    std::ostringstream text;
    text << element_place(numbers.shape, i) << name << " is " << numbers.data[i] << ", but must be "
         << limits;
    throw InputError(text.str());
  }
}

void check_shapes(const ContextData& data) {
  const Shape& shape = data.outcomes.shape;
  width_of_matrices(shape, 4, "the array of outcomes", 1);
  if (without_last(shape, 2) != data.repeats.shape || shape.size() != 3) {
    throw InputError("the outcomes have the shape " + shape_text(shape) + " and the repeats " +
                     shape_text(data.repeats.shape) + "; give one matrix for each of a list");
  }
  if (data.counted && !data.shots) throw InputError("counts need their number of shots");
  if (data.shots && !data.shots->shape.empty() && data.shots->shape != shape) {
    throw InputError("the shots have the shape " + shape_text(data.shots->shape) +
                     ", but must be one number or have that of the outcomes, " + shape_text(shape));
  }
}

// The chance that a sum of so many squared normal numbers exceeds `value`.
double chi_squared_tail(double value, std::int64_t degrees) {
  if (value <= 0) return 1;
  const double x = value / 2;
  double tail = degrees % 2 != 0 ? std::erfc(std::sqrt(x)) : 0;
  for (std::int64_t twice = degrees - 2; twice >= 0; twice -= 2) {
    const double power = static_cast<double>(twice) / 2;
    tail += std::exp(power * std::log(x) - x - std::lgamma(power + 1));
  }
  return std::min(tail, 1.0);
}

void fit_line(const double* repeats, ContextTest& test) {
  // Weighted sums over the points used.
  const auto sum = [&](const auto& term) {
    double total = 0;
    for (std::int64_t i = 0; i < test.used.size(); ++i) {
      if (test.used[i])
        total += term(repeats[i], test.log_abs[i]) / std::pow(test.deviations[i], 2);
    }
    return total;
  };
  const std::int64_t points = std::count(test.used.begin(), test.used.end(), true);
  const std::int64_t first =
      std::find(test.used.begin(), test.used.end(), true) - test.used.begin();
  if (sum([&](double m, double) { return std::abs(m - repeats[first]); }) == 0) return;
  const double weight = sum([](double, double) { return 1.0; });
  const double m0 = sum([](double m, double) { return m; }) / weight;
  const double y0 = sum([](double, double y) { return y; }) / weight;
  const double spread = sum([&](double m, double) { return (m - m0) * (m - m0); });
  test.slope = sum([&](double m, double y) { return (m - m0) * (y - y0); }) / spread;
  test.slope_deviation = 1 / std::sqrt(spread);
  test.intercept = y0 - test.slope * m0;
  test.chi_squared =
      sum([&](double m, double y) { return std::pow(y - y0 - test.slope * (m - m0), 2); });
  test.degrees_of_freedom = points - 2;
}

}  // namespace

std::string_view to_string(ContextTest::Verdict verdict) {
  constexpr std::array kNames{"consistent", "context dependent", "undecided"};
  return kNames.at(static_cast<int>(verdict));
}

ContextTest context_test(const ContextData& data, double significance) {
  check_shapes(data);
  check_entries({&significance}, "the significance", "between 0 and 1",
                [&](auto) { return significance > 0 && significance < 1; });
  check_entries(data.repeats, "the number of repeats", "0 or more",
                [&](auto i) { return data.repeats.data[i] >= 0; });
  if (data.shots) {
    check_entries(*data.shots, "the number of shots", "1 or more",
                  [&](auto i) { return data.shots->data[i] >= 1; });
  }
  const auto shots = [&](std::int64_t i) {
    if (!data.shots) return std::numeric_limits<double>::infinity();
    return data.shots->data[data.shots->shape.empty() ? 0 : i];
  };
  const Shape& shape = data.outcomes.shape;
  const Array<double> p = tabulate(
      shape, [&](std::int64_t i) { return data.outcomes.data[i] / (data.counted ? shots(i) : 1); });
  check_entries(data.outcomes, data.counted ? "the count" : "the probability",
                data.counted ? "from 0 to the number of shots" : "from 0 to 1",
                [&](auto i) { return p[i] >= -kExactEntry && p[i] <= 1 + kExactEntry; });

  Array<double> inverse(shape);
  const Determinants determinants = determinants_of(p.view(), inverse.data());
  const Array<double> noise = tabulate(shape, [&](std::int64_t i) {
    return std::max(p[i] * (1 - p[i]), 0.0) / shots(i) + kExactEntry * kExactEntry;
  });
  Array<double> variance(data.repeats.shape);
  const tensor::ConstView slopes = tensor::view(inverse.data(), shape);
  tensor::contract("mse,mse,mes->m", {slopes, slopes, tensor::view(noise.data(), shape)},
                   tensor::view(variance.data(), variance.shape()));

  constexpr double kNone = std::numeric_limits<double>::quiet_NaN();
  Array<double> deviations = tabulate(variance.shape(), [&](std::int64_t i) {
    return determinants.sign[i] == 0 ? -determinants.log_abs[i] : std::sqrt(variance[i]);
  });
  Array<bool> used =
      tabulate(variance.shape(), [&](std::int64_t i) { return deviations[i] <= kWidestBar; });
  using enum ContextTest::Verdict;
  ContextTest test{.log_abs = determinants.log_abs,
                   .deviations = std::move(deviations),
                   .used = std::move(used),
                   .slope = kNone,
                   .slope_deviation = kNone,
                   .intercept = kNone,
                   .chi_squared = kNone,
                   .degrees_of_freedom = 0,
                   .p_value = kNone,
                   .verdict = kUndecided};
  fit_line(data.repeats.data, test);
  if (test.degrees_of_freedom > 0) {
    test.p_value = chi_squared_tail(test.chi_squared, test.degrees_of_freedom);
    test.verdict = test.p_value < significance ? kContextDependent : kConsistent;
  }
  return test;
}

}  // namespace qstride::channel
