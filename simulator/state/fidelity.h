// The fidelity of two density matrices on the host.
#pragma once

#include <complex>
#include <span>

#include "simulator/options.h"

namespace qstride {

// (tr sqrt(sqrt(a) b sqrt(a)))^2, of matrices that are given row by row. What is smaller than
// `rounding` times a matrix's largest entry counts as zero, since a root would magnify it.
double uhlmann_fidelity(std::span<const std::complex<double>> a,
                        std::span<const std::complex<double>> b, double rounding, int threads,
                        const Progress& progress);

}  // namespace qstride
