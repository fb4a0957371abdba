// Does a job that asks for variances as one that asks for the means of more observables.
#pragma once

#include <functional>

#include "simulator/options.h"
#include "simulator/result.h"

namespace qstride {

// The result of `job` has the means of one row of parameters, or of one row after another.
Result with_variances(RunOptions run, const std::function<Result(const RunOptions&)>& job);

}  // namespace qstride
