// qstride bench
#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>
#include <vector>

#include "circuits/families.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/watch.h"
#include "simulator/simulator.h"

namespace qstride::cli {
namespace {

struct Row {
  std::string family;
  PlanSummary plan;
  double first_ms = 0;
  double median_ms = 0;
};

using Cells = std::array<std::string, 10>;

const Cells& headings() {
  static const Cells cells{"   family",  "qubits",     "device",      "   gates",   "  first ms",
                           " median ms", "    passes", "full passes", "  floor ms", "first/floor"};
  return cells;
}

std::string line(const Cells& cells) {
  std::string text;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    text += align_right(cells[i], headings()[i].size()) + (i + 1 < cells.size() ? "  " : "\n");
  }
  return text;
}

std::string as_text(const Row& row) {
  const PlanSummary& plan = row.plan;
  return line({row.family, std::to_string(plan.num_qubits), std::string(to_string(plan.device)),
               std::to_string(plan.gates), fixed(row.first_ms, 2), fixed(row.median_ms, 2),
               std::to_string(plan.passes), fixed(plan.full_passes, 2),
               plan.floor_ms ? fixed(*plan.floor_ms, 2) : "-",
               plan.floor_ms > 0 ? fixed(100 * row.first_ms / *plan.floor_ms, 0) + '%' : "-"});
}

nlohmann::ordered_json as_json(const Row& row) {
  nlohmann::ordered_json object = {
      {"family", row.family},
      {"num_qubits", row.plan.num_qubits},
      {"device", to_string(row.plan.device)},
      {"gates", row.plan.gates},
      {"first_ms", row.first_ms},
      {"median_ms", row.median_ms},
      {"passes", row.plan.passes},
      {"full_passes", row.plan.full_passes},
  };
  if (row.plan.floor_ms > 0) {
    object["floor_ms"] = *row.plan.floor_ms;
    object["first_over_floor"] = row.first_ms / *row.plan.floor_ms;
  }
  return object;
}

Row measure(const Simulator& simulator, const std::string& family, const Circuit& circuit,
            int repeats) {
  std::vector<double> times;
  for (int i = 0; i < repeats; ++i) {
    Watch watch;
    times.push_back(simulator.state(circuit, watch.progress()).timing_ms().simulate);
  }
  Watch::check();
  const double first = times.front();
  std::ranges::sort(times);
  const double median = (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
  return {family, simulator.plan(circuit), first, median};
}

}  // namespace

void bench_command(const BenchOptions& bench, const Options& options, bool json) {
  const Simulator simulator(options);
  std::vector<std::string> families = bench.families;
  if (families.empty()) {
    for (const auto& name : family_names()) families.emplace_back(name);
  }

  // All are made first, so that a wrong name or size is refused before anything runs.
  std::vector<std::pair<std::string, Circuit>> circuits;
  for (const int qubits : bench.qubits) {
    for (const std::string& family : families) {
      circuits.emplace_back(family, make_family(family, qubits, bench.seed));
    }
  }

  if (!json) emit(line(headings()));
  nlohmann::ordered_json report = {{"precision", to_string(options.precision)},
                                   {"seed", bench.seed},
                                   {"repeats", bench.repeats}};
  for (const auto& [family, circuit] : circuits) {
    const Row row = measure(simulator, family, circuit, bench.repeats);
    report["rows"].push_back(as_json(row));
    if (!json) emit(as_text(row));
  }
  if (json) emit(report.dump() + '\n');
}

}  // namespace qstride::cli
