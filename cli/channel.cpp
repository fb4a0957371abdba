// qstride channel
#include <array>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <sstream>

#include "circuits/noise/apply.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "simulator/channel/circuit.h"
#include "simulator/channel/device.h"
#include "simulator/channel/figures.h"
#include "simulator/channel/forms.h"

namespace qstride::cli {
namespace {

using Figures = nlohmann::ordered_json;

Figures figures_of(const Channel& one) {
  const auto& [sign, log_abs, condition] = one.slogdet();
  Figures all = {{"kind", "channel"},
                 {"num_qubits", one.num_qubits()},
                 {"sign", static_cast<int>(sign[0])},
                 {"log_abs", log_abs[0]},
                 {"condition", condition[0]},
                 {"unitarity", unitarity(one)[0]},
                 {"frobenius_unitarity", frobenius_unitarity(one)[0]},
                 {"process_fidelity", process_fidelity(one)[0]},
                 {"average_fidelity", average_fidelity(one)[0]},
                 {"completely_positive", is_cp(one)[0]},
                 {"trace_preserving", is_tp(one)[0]},
                 {"rules_out_markovian", rules_out_markovian(one)[0]}};
  if (const Channel paulis = twirled(one); paulis.slogdet().sign[0] != 0) {
    const auto [weights, overhead] = cancellation(paulis);
    all["twirled_overhead"] = overhead[0];
    all["twirled_weights"] = std::vector(weights.begin(), weights.end());
  }
  return all;
}

Figures figures_of(const NoiseModel& model) {
  Figures all = {{"kind", "noise_model"}};
  if (model.device()) all["device"] = *model.device();
  Figures& gates = all["gates"] = Figures::array();
  for (const channel::GateFigures& row : channel::gate_figures(model)) {
    gates.push_back({{"gate", row.gate},
                     {"qubits", row.qubits},
                     {"num_qubits", row.num_qubits},
                     {"sign", static_cast<int>(row.sign)},
                     {"log_abs", row.log_abs},
                     {"condition", row.condition},
                     {"unitarity", row.unitarity},
                     {"process_fidelity", row.process_fidelity},
                     {"average_fidelity", row.average_fidelity}});
  }
  Figures& readout = all["readout"] = Figures::array();
  for (const channel::ReadoutFigures& row : channel::readout_figures(model)) {
    readout.push_back(
        {{"qubits", row.qubits}, {"sign", static_cast<int>(row.sign)}, {"log_abs", row.log_abs}});
  }
  return all;
}

Figures figures_of(const Circuit& circuit) {
  const channel::CircuitDeterminant total = channel::circuit_slogdet(circuit);
  Figures all = {{"kind", "circuit"},
                 {"num_qubits", total.num_qubits},
                 {"channels", total.channels},
                 {"distinct_channels", total.distinct_channels},
                 {"sign", static_cast<int>(total.sign)},
                 {"log_abs", total.log_abs},
                 {"mean_log_abs", total.mean_log_abs},
                 {"regular_mean_log_abs", total.regular_mean_log_abs},
                 {"condition", total.condition},
                 {"unitarity", total.unitarity}};
  if (total.singular_op) all["singular_op"] = *total.singular_op;
  return all;
}

std::string figure_text(const Figures& value) {
  if (value.is_boolean()) return value ? "yes" : "no";
  if (value.is_string()) return value;
  if (!value.is_number_float()) return value.dump();
  std::ostringstream text;
  text << std::setprecision(9) << value.get<double>();
  return text.str();
}

std::string log_text(const Figures& row) {
  return row["sign"] == 0 ? "singular" : figure_text(row["log_abs"]);
}

std::string qubits_text(const Figures& row) {
  std::string text;
  for (const Figures& qubit : row["qubits"]) text += (text.empty() ? "" : ",") + qubit.dump();
  return text.empty() ? "any" : text;
}

// Each column is as wide as its widest cell.
std::string columns_text(const std::vector<std::vector<std::string>>& rows) {
  const auto length = [](const std::string& cell) -> std::size_t {
    return std::ranges::count_if(cell, [](char byte) { return (byte & 0xC0) != 0x80; });
  };
  std::vector<std::size_t> widths(rows[0].size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], length(row[i]));
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t i = 0; i + 1 < row.size(); ++i) {
      text.append(row[i]).append(widths[i] + 2 - length(row[i]), ' ');
    }
    text.append(row.back()) += '\n';
  }
  return text;
}

std::string model_as_text(const Figures& all) {
  std::string text = "The errors of " + counted(all["gates"].size(), "gate", "gates") + " of " +
                     all.value("device", "a noise model") + '\n';
  std::vector<std::vector<std::string>> rows{
      {"gate", "qubits", "sign", "ln |det|", "unitarity", "average fidelity"}};
  for (const Figures& row : all["gates"]) {
    rows.push_back({row["gate"], qubits_text(row), figure_text(row["sign"]), log_text(row),
                    figure_text(row["unitarity"]), figure_text(row["average_fidelity"])});
  }
  if (rows.size() > 1) text += '\n' + columns_text(rows);
  rows = {{"readout of", "sign", "ln |det|"}};
  for (const Figures& row : all["readout"]) {
    rows.push_back({qubits_text(row), figure_text(row["sign"]), log_text(row)});
  }
  return rows.size() > 1 ? text + '\n' + columns_text(rows) : text;
}

std::string figures_as_text(const Figures& all) {
  if (all["kind"] == "noise_model") return model_as_text(all);
  constexpr std::array<std::pair<const char*, const char*>, 15> kLabels{{
      {"channels", "channels"},
      {"distinct_channels", "distinct channels"},
      {"sign", "sign of det"},
      {"log_abs", "ln |det|"},
      {"singular_op", "first singular op"},
      {"regular_mean_log_abs", "ln |det| / 4^n, without singular ops"},
      {"condition", "condition number"},
      {"unitarity", "unitarity"},
      {"frobenius_unitarity", "Frobenius unitarity"},
      {"process_fidelity", "process fidelity"},
      {"average_fidelity", "average fidelity"},
      {"completely_positive", "completely positive"},
      {"trace_preserving", "trace preserving"},
      {"rules_out_markovian", "rules out Markovian"},
      {"twirled_overhead", "cancellation overhead, twirled"},
  }};
  std::vector<std::vector<std::string>> rows;
  for (const auto& [key, label] : kLabels) {
    if (!all.contains(key)) continue;
    rows.push_back({label, key == std::string("log_abs") ? log_text(all) : figure_text(all[key])});
  }
  return "A " + figure_text(all["kind"]) + " on " + counted(all["num_qubits"], "qubit", "qubits") +
         "\n\n" + columns_text(rows);
}

}  // namespace

void channel_command(channel::Subject subject, const NoiseModel* noise, bool json) {
  if (noise != nullptr) {
    const auto* circuit = std::get_if<Circuit>(&subject);
    if (circuit == nullptr) throw InputError("--noise goes with a circuit, which FILE is not");
    NoisyCircuit noisy = apply_noise(*noise, *circuit);
    warn(noisy.warnings);
    subject = std::move(noisy.circuit);
  }
  if (const auto* model = std::get_if<NoiseModel>(&subject)) warn(model->warnings());
  const Figures all = std::visit([](const auto& each) { return figures_of(each); }, subject);
  // A file's name need not be UTF-8.
  emit(json ? all.dump(-1, ' ', false, Figures::error_handler_t::replace) + '\n'
            : figures_as_text(all));
}

}  // namespace qstride::cli
