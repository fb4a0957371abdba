// The values of a circuit's parameters, from --set, --sweep and --rows.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "circuits/classical/expression.h"

namespace qstride::cli {

// The value of one parameter in each row of a sweep.
struct Column {
  std::string name;
  std::vector<double> values;
};

// From NAME=NUMBER.
Parameters parse_settings(const std::vector<std::string>& settings);

// From NAME=FIRST:LAST:COUNT or NAME=A,B,C: every combination, with the last name changing fastest.
std::vector<Column> parse_grid(const std::vector<std::string>& sweeps);

// From JSON: an object with a list of values for each name, or a list with an object for each row.
std::vector<Column> load_rows(const std::filesystem::path& path);

}  // namespace qstride::cli
