// The parts of what `qstride run` prints, for one run or for each row of a sweep.
#pragma once

#include <cstddef>
#include <string>

#include "cli/commands.h"
#include "simulator/result.h"

namespace qstride::cli {

// Members of an object, without its braces.
std::string job_as_json(const Result& result, std::size_t shots, const Report& report);
std::string outcome_as_json(const Result& result, const RunOptions& run, const Report& report);

std::string job_as_text(const Result& result, std::size_t shots);
std::string outcome_as_text(const Result& result, const RunOptions& run, const Report& report);
std::string times_as_text(const Result& result, const Report& report);

// "<Z0>", and "0.5 +- 0.01".
std::string observable_label(const RunOptions& run, std::size_t number);
std::string expectation_as_text(const Result& result, std::size_t number);

}  // namespace qstride::cli
