// Log-determinants that can be trusted: one that rounding has swamped is reported as singular.
#pragma once

#include "simulator/channel/array.h"

namespace qstride::channel {

// A logarithm is off by about 1e-16 of the condition number. From here on it is not given.
inline constexpr double kSingularCondition = 1e12;

// All have the shape of the batch.
struct Determinants {
  Array<double> sign;       // 1 or -1, or 0 if the matrix is singular to working precision.
  Array<double> log_abs;    // ln |det|; -inf where the sign is 0.
  Array<double> condition;  // In the 1-norm. Of a product, that of its worst factor.
};

// Of matrices (..., n, n). Fills `inverses` unless it is null.
Determinants determinants_of(const ArrayView<double>& matrices, double* inverses = nullptr);

// Throws InputError, naming the first that is singular as `what`.
void check_regular(const Determinants& determinants, const std::string& what);

}  // namespace qstride::channel
