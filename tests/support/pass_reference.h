// A slow and literal reading of kernels/pass.h, one amplitude at a time and in double.
#pragma once

#include <span>

#include "kernels/backend.h"
#include "kernels/pass.h"

namespace qstride::test {

// `state` holds all rows, laid out as `shape` says; its precision is ignored.
void run_pass_reference(const kernels::Shape& shape, const kernels::Pass& pass,
                        const kernels::Coefficients& coefficients,
                        std::span<kernels::Complex> state);

}  // namespace qstride::test
