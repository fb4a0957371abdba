#include "simulator/with_variances.h"

#include <span>
#include <utility>
#include <vector>

#include "gates/variance.h"

namespace qstride {

Result with_variances(RunOptions run, const std::function<Result(const RunOptions&)>& job) {
  const auto append = [](auto& to, const auto& more) {
    to.insert(to.end(), more.begin(), more.end());
  };
  const Variances variances(run.observables, /*with_errors=*/true);
  const std::size_t asked = run.observables.size();
  append(run.observables, variances.moments());
  run.variances = false;
  Result result = job(run);
  const std::vector<double> means = std::exchange(result.expectations, {});
  const std::vector<double> errors = std::exchange(result.standard_errors, {});
  for (std::size_t first = 0; first < means.size(); first += run.observables.size()) {
    append(result.expectations, std::span(means).subspan(first, asked));
    append(result.standard_errors, std::span(errors).subspan(first, asked));
    const std::size_t count = variances.moments().size();
    const Variances::Estimates own =
        variances.from(std::span(means).subspan(first + asked, count),
                       std::span(errors).subspan(first + asked, count));
    append(result.variances, own.values);
    append(result.variance_errors, own.errors);
  }
  return result;
}

}  // namespace qstride
