#include "simulator/channel/device.h"

#include <map>

#include "circuits/noise/wording.h"
#include "circuits/rules.h"
#include "gates/spelling.h"
#include "simulator/channel/figures.h"
#include "simulator/channel/forms.h"

namespace qstride::channel {
namespace {

using RuleList = std::vector<std::uint32_t>;

struct NoisyGate {
  std::size_t row;
  std::vector<GateError> errors;  // Each with all its places.
};

int gate_width(const NoiseModel& model, const GateFigures& gate, const RuleList& rules) {
  if (!gate.qubits.empty()) return static_cast<int>(gate.qubits.size());
  const Gate* row = gate_or_null(gate.gate);
  if (row != nullptr && row->num_qubits() > 0) return row->num_qubits();
  int width = 1;
  for (const std::uint32_t rule : rules) {
    for (const GateError& error : model.rules()[rule].errors) {
      width = std::max(width, error.channel->num_qubits());
      for (const int place : error.on) width = std::max(width, place + 1);
    }
  }
  return width;
}

std::vector<GateError> fitted_errors(const NoiseModel& model, const GateFigures& gate,
                                     const RuleList& rules) {
  std::vector<GateError> errors;
  try {
    check_count("the number of qubits", gate.num_qubits, 1, kMaxChannelQubits);
    for (const std::uint32_t rule : rules) {
      for (const GateError& error : model.rules()[rule].errors) {
        std::ranges::move(fitted(error, gate.num_qubits), std::back_inserter(errors));
      }
    }
  } catch (const InputError& error) {
    throw InputError("the rule for " + noise::on_qubits(quote(gate.gate), gate.qubits) + ": " +
                     error.what());
  }
  return errors;
}

// The errors of all these gates have the same places.
void fill_figures(std::span<const NoisyGate> gates, int width, std::vector<GateFigures>& rows) {
  Channel total = Channel::identity(width);
  for (std::size_t step = 0; step < gates[0].errors.size(); ++step) {
    std::vector<const KrausChannel*> channels;
    for (const NoisyGate& gate : gates) channels.push_back(gate.errors[step].channel.get());
    total =
        total.compose(from_channels(channels, channels[0]->num_qubits()), gates[0].errors[step].on);
  }
  const auto& [sign, log_abs, condition] = total.slogdet();
  const Array<double> unitary = unitarity(total);
  const Array<double> process = process_fidelity(total);
  const Array<double> average = average_fidelity(total);
  for (std::int64_t i = 0; i < std::ssize(gates); ++i) {
    GateFigures& row = rows[gates[i].row];
    row.sign = sign[i];
    row.log_abs = log_abs[i];
    row.condition = condition[i];
    row.unitarity = unitary[i];
    row.process_fidelity = process[i];
    row.average_fidelity = average[i];
  }
}

}  // namespace

std::vector<GateFigures> gate_figures(const NoiseModel& model) {
  std::vector<GateFigures> rows;
  // By the gate's width and the places of its errors.
  std::map<std::pair<int, std::vector<std::vector<int>>>, std::vector<NoisyGate>> alike;
  for (std::uint32_t index = 0; index < model.rules().size(); ++index) {
    const NoiseRule& rule = model.rules()[index];
    for (auto name = rule.gates.begin(); name != rule.gates.end(); ++name) {
      const RuleList& rules = model.rules_named(*name)->at(rule.qubits);
      if (rules[0] != index || std::find(rule.gates.begin(), name, *name) != name) continue;
      GateFigures& row = rows.emplace_back(GateFigures{*name, rule.qubits});
      row.num_qubits = gate_width(model, row, rules);
      NoisyGate gate{rows.size() - 1, fitted_errors(model, row, rules)};
      std::vector<std::vector<int>> places;
      places.reserve(gate.errors.size());
      for (const GateError& error : gate.errors) places.push_back(error.on);
      if (!places.empty()) alike[{row.num_qubits, std::move(places)}].push_back(std::move(gate));
    }
  }
  for (const auto& [key, gates] : alike) {
    const std::size_t most = batch_limit(key.first);
    for (std::size_t first = 0; first < gates.size(); first += most) {
      fill_figures(std::span(gates).subspan(first, std::min(most, gates.size() - first)), key.first,
                   rows);
    }
  }
  return rows;
}

std::vector<ReadoutFigures> readout_figures(const NoiseModel& model) {
  std::vector<ReadoutFigures> rows;
  for (const auto& [qubits, rules] : model.readout_by_qubits()) {
    ReadoutFigures& row = rows.emplace_back(ReadoutFigures{qubits});
    for (const std::uint32_t rule : rules) {
      const ReadoutError& error = *model.readout()[rule].error;
      const Shape square(2, std::int64_t{1} << error.num_bits());
      const Determinants part = determinants_of(ArrayView<double>{error.matrix().data(), square});
      row.sign *= part.sign[0];
      row.log_abs += part.log_abs[0];
    }
  }
  return rows;
}

}  // namespace qstride::channel
