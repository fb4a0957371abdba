#include "cli/parameters.h"

#include <cmath>
#include <optional>
#include <sstream>
#include <utility>

#include "circuits/classical/expression_text.h"
#include "circuits/formats/json_tree.h"
#include "circuits/formats/text_file.h"
#include "gates/errors.h"
#include "gates/spelling.h"

namespace qstride::cli {
namespace {

using formats::Json;

constexpr std::size_t kMostGridRows = 1'000'000;

std::optional<double> number_in(const std::string& text) {
  const Expression value = parse_expression(text);
  if (value.constant() == nullptr) return std::nullopt;
  return value.constant()->real();
}

[[noreturn]] void refuse_sweep(const std::string& sweep) {
  throw InputError("--sweep takes NAME=FIRST:LAST:COUNT, with a COUNT from 1 to " +
                   std::to_string(kMostGridRows) +
                   ", or NAME=A,B,C, such as t=0:pi:50 or t=0.1,0.2, not " + quote(sweep));
}

Column parse_axis(const std::string& sweep) {
  const std::size_t sign = sweep.rfind('=');
  if (sign == std::string::npos) refuse_sweep(sweep);
  const bool is_range = sweep.find(':', sign) != std::string::npos;
  std::vector<double> numbers;
  std::istringstream parts(sweep.substr(sign + 1));
  for (std::string part; std::getline(parts, part, is_range ? ':' : ',');) {
    const std::optional<double> number = part.empty() ? std::nullopt : number_in(part);
    if (!number) refuse_sweep(sweep);
    numbers.push_back(*number);
  }
  if (is_range ? numbers.size() != 3 : numbers.empty()) refuse_sweep(sweep);
  if (!is_range) return {sweep.substr(0, sign), numbers};
  const double count = numbers[2];
  if (count != std::floor(count) || count < 1 || count > kMostGridRows) refuse_sweep(sweep);
  Column axis{sweep.substr(0, sign), std::vector(static_cast<std::size_t>(count), numbers[1])};
  axis.values[0] = numbers[0];
  for (std::size_t i = 1; i + 1 < axis.values.size(); ++i) {
    axis.values[i] = numbers[0] + static_cast<double>(i) * (numbers[1] - numbers[0]) / (count - 1);
  }
  return axis;
}

std::vector<Column> columns_of_rows(std::span<const Json> rows) {
  std::vector<Column> columns;
  for (const Json& member : rows[0].members()) columns.push_back({member.key(), {}});
  for (const Json& row : rows) {
    for (Column& column : columns) column.values.push_back(row[column.name].number());
    if (row.members().size() == columns.size()) continue;
    for (const Json& member : row.members()) {
      if (rows[0].find(member.key()) != nullptr) continue;
      member.fail("the first row has no " + quote(member.key()) + "; give all rows the same names");
    }
  }
  return columns;
}

}  // namespace

Parameters parse_settings(const std::vector<std::string>& settings) {
  Parameters values;
  for (const std::string& setting : settings) {
    const std::size_t sign = setting.rfind('=');
    const std::optional<double> value =
        sign == std::string::npos ? std::nullopt : number_in(setting.substr(sign + 1));
    if (!value) {
      throw InputError("--set takes NAME=NUMBER, such as theta=0.3 or theta=pi/4, not " +
                       quote(setting));
    }
    const std::string name = setting.substr(0, sign);
    if (!values.emplace(name, *value).second) {
      throw InputError("--set gives " + quote(name) + " twice");
    }
  }
  return values;
}

std::vector<Column> parse_grid(const std::vector<std::string>& sweeps) {
  std::vector<Column> axes;
  std::size_t rows = 1;
  for (const std::string& sweep : sweeps) {
    rows *= axes.emplace_back(parse_axis(sweep)).values.size();
    if (rows <= kMostGridRows) continue;
    throw InputError("with " + quote(sweep) + " the sweep has " + std::to_string(rows) +
                     " rows, but the limit is " + std::to_string(kMostGridRows) +
                     "; take fewer values");
  }
  std::size_t repeats = rows;
  for (Column& axis : axes) {
    const std::vector<double> own = std::exchange(axis.values, std::vector<double>(rows));
    repeats /= own.size();
    for (std::size_t row = 0; row < rows; ++row) axis.values[row] = own[row / repeats % own.size()];
  }
  return axes;
}

std::vector<Column> load_rows(const std::filesystem::path& path) {
  const std::string text = formats::read_text(path);
  const std::string name = path.string();
  const formats::Source source{formats::without_byte_order_mark(text), name};
  const Json root = Json::parse(source);
  std::vector<Column> columns;
  if (root.is(Json::Type::kObject)) {
    for (const Json& member : root.members()) {
      Column& column = columns.emplace_back(Column{member.key(), {}});
      for (const Json& value : member.list()) column.values.push_back(value.number());
    }
  } else if (!root.children().empty()) {
    columns = columns_of_rows(root.list());
  }
  if (columns.empty() || columns[0].values.empty()) {
    root.fail(R"(there are no rows; give {"t": [0.1, 0.2]} or [{"t": 0.1}, {"t": 0.2}])");
  }
  return columns;
}

}  // namespace qstride::cli
