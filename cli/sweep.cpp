// qstride run, with --sweep or --rows
#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>
#include <utility>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/run_output.h"
#include "cli/watch.h"
#include "simulator/simulator.h"

namespace qstride::cli {
namespace {

std::string value_as_text(double value) {
  std::ostringstream text;
  text << value;
  return text.str();
}

std::string rows_as_json(const SweepResult& sweep, const std::vector<Column>& columns,
                         const RunOptions& run, const Report& report) {
  std::string text = R"("rows":[)";
  for (std::size_t row = 0; row < sweep.rows; ++row) {
    Watch::check();
    nlohmann::json values;
    for (const Column& column : columns) values[column.name] = column.values[row];
    text.append(row > 0 ? "," : "").append(R"({"parameters":)").append(values.dump());
    text.append(",").append(outcome_as_json(sweep.row(row), run, report)).append("}");
  }
  return text + ']';
}

std::string rows_as_text(const SweepResult& sweep, const std::vector<Column>& columns,
                         const RunOptions& run, const Report& report) {
  std::string text;
  for (std::size_t row = 0; row < sweep.rows; ++row) {
    Watch::check();
    for (const Column& column : columns) {
      text.append(column.name).append(" = ").append(value_as_text(column.values[row]));
      text += &column == &columns.back() ? "\n" : ", ";
    }
    text += outcome_as_text(sweep.row(row), run, report);
  }
  return text;
}

std::string rows_as_table(const SweepResult& sweep, const std::vector<Column>& columns,
                          const RunOptions& run) {
  std::vector<std::string> cells;  // Line by line, from the headings on.
  const std::size_t across = columns.size() + run.observables.size();
  cells.reserve((sweep.rows + 1) * across);
  for (const Column& column : columns) cells.push_back(column.name);
  for (std::size_t i = 0; i < run.observables.size(); ++i)
    cells.push_back(observable_label(run, i));
  for (std::size_t row = 0; row < sweep.rows; ++row) {
    for (const Column& column : columns) cells.push_back(value_as_text(column.values[row]));
    for (std::size_t i = 0; i < run.observables.size(); ++i) {
      cells.push_back(expectation_as_text(sweep.all, row * run.observables.size() + i));
    }
  }
  std::vector<std::size_t> widths(across);
  for (std::size_t i = 0; i < cells.size(); ++i) {
    widths[i % across] = std::max(widths[i % across], cells[i].size());
  }
  std::string text;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    text.append(align_right(cells[i], widths[i % across]))
        .append((i + 1) % across == 0 ? "\n" : "  ");
  }
  return text + '\n';
}

}  // namespace

void sweep_command(Circuit circuit, const Parameters& fixed_values,
                   const std::vector<Column>& columns, const Options& options, RunOptions run,
                   const Report& report) {
  const Ansatz ansatz(std::move(circuit));
  std::vector<ParameterRows::Named> given(fixed_values.begin(), fixed_values.end());
  for (const Column& column : columns) given.emplace_back(column.name, Series(column.values));
  const ParameterRows rows(ansatz, given);
  const bool table = !report.json && !report.records && !run.observables.empty() &&
                     run.amplitudes.empty() && run.save_state.empty();
  SweepResult sweep;
  {
    Watch watch;
    run.progress = watch.progress();
    const Simulator simulator(options);
    sweep = table ? simulator.sweep_expectations(ansatz, rows, run)
                  : simulator.sweep(ansatz, rows, run);
  }
  Watch::check();
  warn(sweep.all.warnings);
  const std::size_t shots = table && sweep.all.method != Method::kTrajectories ? 0 : run.shots;
  if (report.json) {
    return emit('{' + job_as_json(sweep.all, shots, report) + ',' +
                rows_as_json(sweep, columns, run, report) + "}\n");
  }
  emit(job_as_text(sweep.all, shots) +
       (table ? rows_as_table(sweep, columns, run) : rows_as_text(sweep, columns, run, report)) +
       times_as_text(sweep.all, report));
}

}  // namespace qstride::cli
