#include "simulator/channel/circuit.h"

#include <array>
#include <cmath>
#include <functional>
#include <unordered_map>

#include "circuits/outline.h"
#include "circuits/rules.h"
#include "gates/dense.h"
#include "gates/spelling.h"
#include "simulator/channel/forms.h"

namespace qstride::channel {
namespace {

// An op, or one qubit's part of it, that is not unitary.
struct Event {
  std::size_t op;
  std::string_view name;
  const KrausChannel* channel;
  std::span<const int> qubits;
};

// Visits the events and, by their index, the gates, in order.
void walk_ops(const Circuit& circuit, const std::function<void(const Event&)>& on_event,
              const std::function<void(std::size_t)>& on_gate) {
  static const auto reset = make_channel({"reset_error", {0}, {1, 0}});
  static const auto dephasing = make_channel({"phase_damping", {0}, {1}});
  const Outline outline(circuit, /*observed=*/true);
  for (std::size_t i = 0; i < circuit.ops().size(); ++i) {
    const Op& op = circuit.ops()[i];
    if (gate_of(op) != nullptr) {
      on_gate(i);
    } else if (const auto* noise = std::get_if<ChannelOp>(&op)) {
      on_event({i, noise->channel->type().name, noise->channel.get(), noise->qubits});
    } else if (const auto* cleared = std::get_if<ResetOp>(&op)) {
      for (const int& qubit : cleared->qubits) on_event({i, "reset", reset.get(), {&qubit, 1}});
    } else if (const auto* measure = std::get_if<MeasureOp>(&op)) {
      for (std::size_t entry = 0; entry < measure->qubits.size(); ++entry) {
        if (outline.is_final(i, entry)) continue;
        on_event({i, "measure", dephasing.get(), {&measure->qubits[entry], 1}});
      }
    } else if (const auto* flow = std::get_if<FlowOp>(&op)) {
      throw InputError(circuit.place_of(i) + ": a circuit with control flow, such as this " +
                       quote(kFlowNames[static_cast<int>(flow->kind)]) +
                       ", is no product of channels; analyse its parts, or use controlled gates");
    }
  }
}

// On its targets, and its controls above them.
Channel controlled(const Action& action) {
  const std::vector<Complex> core = dense_matrix(action);
  const std::int64_t inner = std::int64_t{1} << action.targets.size();
  const std::int64_t size = inner << action.controls.size();
  std::int64_t corner = 0;
  for (std::size_t i = 0; i < action.controls.size(); ++i) {
    if (action.controls[i].value) corner += inner << i;
  }
  std::vector<Complex> matrix(size * size);
  for (std::int64_t i = 0; i < size; ++i) matrix[i * size + i] = 1;
  for (std::int64_t row = 0; row < inner; ++row) {
    std::copy_n(&core[row * inner], inner, &matrix[(corner + row) * size + corner]);
  }
  return from_unitary({matrix.data(), {size, size}});
}

}  // namespace

Channel from_circuit(const Circuit& circuit, const Progress& progress) {
  if (!circuit.parameters().empty()) return from_circuit(circuit.bound({}), progress);
  if (circuit.num_qubits() > kMaxChannelQubits) {
    throw InputError("the circuit has " + count_of(circuit.num_qubits(), "qubit") +
                     ", but a channel has at most " + std::to_string(kMaxChannelQubits) +
                     "; the circuit's own slogdet takes any width");
  }
  Channel total = Channel::identity(circuit.num_qubits());
  const auto append = [&](std::size_t op, const Channel& next, std::span<const int> qubits) {
    if (progress) progress(static_cast<double>(op) / static_cast<double>(circuit.ops().size()));
    total = total.compose(next, qubits);
  };
  const auto on_event = [&](const Event& event) {
    const Channel one = from_channels({&event.channel, 1}, event.channel->num_qubits());
    append(event.op, one.at(0), event.qubits);
  };
  walk_ops(circuit, on_event, [&](std::size_t op) {
    const auto* gate = std::get_if<GateOp>(&circuit.ops()[op]);
    if (gate == nullptr) {
      throw InputError(circuit.place_of(op) +
                       ": an angle depends on classical data, so the gate is no fixed channel");
    }
    Action action;
    describe(*gate, action);
    std::vector<int> qubits;
    action.for_each_qubit([&](int qubit) { qubits.push_back(qubit); });
    if (!qubits.empty()) append(op, controlled(action), qubits);
  });
  return total;
}

CircuitDeterminant circuit_slogdet(const Circuit& circuit) {
  struct Use {
    Event first;
    std::size_t count = 0;
  };
  std::unordered_map<const KrausChannel*, Use> uses;
  std::array<std::vector<const KrausChannel*>, kMaxChannelQubits + 1> by_width;
  const auto on_event = [&](const Event& event) {
    Use& use = uses.try_emplace(event.channel, Use{event}).first->second;
    if (use.count++ == 0) by_width[event.qubits.size()].push_back(event.channel);
  };
  walk_ops(circuit, on_event, [](std::size_t /*op*/) {});

  const int n = circuit.num_qubits();
  CircuitDeterminant total;
  total.num_qubits = n;
  total.distinct_channels = uses.size();
  const Event* singular = nullptr;
  for (int k = 1; k <= kMaxChannelQubits; ++k) {
    const std::size_t most = batch_limit(k);
    for (std::size_t first = 0; first < by_width[k].size(); first += most) {
      const auto part =
          std::span(by_width[k]).subspan(first, std::min(most, by_width[k].size() - first));
      const Channel batch = from_channels(part, k);
      const auto& [sign, log_abs, condition] = batch.slogdet();
      for (std::int64_t i = 0; i < batch.count(); ++i) {
        const Use& use = uses.at(part[i]);
        total.channels += use.count;
        // No channel has a determinant above 1, and beside an idle qubit none has one below 0.
        const double share =
            std::ldexp(std::min(log_abs[i], 0.0), -2 * k) * static_cast<double>(use.count);
        total.mean_log_abs += share;
        if (sign[i] != 0) total.regular_mean_log_abs += share;
        if (sign[i] < 0 && k == n && use.count % 2 != 0) total.sign = -total.sign;
        total.condition = std::max(total.condition, condition[i]);
        if (sign[i] == 0 && (singular == nullptr || use.first.op < singular->op)) {
          singular = &use.first;
        }
      }
    }
  }
  total.log_abs = std::ldexp(total.mean_log_abs, 2 * n);
  total.unitarity = std::exp(2 * total.mean_log_abs / (1 - std::ldexp(1.0, -2 * n)));
  if (singular != nullptr) {
    total.sign = 0;
    total.singular_op = circuit.place_of(singular->op) + " (" + std::string(singular->name) + ')';
  }
  return total;
}

}  // namespace qstride::channel
