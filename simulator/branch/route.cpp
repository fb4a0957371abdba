#include "simulator/branch/route.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <variant>

namespace qstride::branch {

const std::vector<int>* collapsed_qubits(const Op& op) {
  if (const auto* measure = std::get_if<MeasureOp>(&op)) return &measure->qubits;
  if (const auto* reset = std::get_if<ResetOp>(&op)) return &reset->qubits;
  return nullptr;
}

Route::Route(const Circuit& circuit, Outline outline, bool has_initial_state)
    : circuit_(circuit), outline_(std::move(outline)), wires_(circuit, has_initial_state) {
  const auto is_channel = [](const Op& op) { return std::holds_alternative<ChannelOp>(op); };
  if (std::ranges::none_of(circuit.ops(), is_channel)) return;
  postpone_wires();
  for (std::size_t position = 0; position < size(); ++position) {
    const auto* channel = std::get_if<ChannelOp>(&op(position));
    if (channel == nullptr) continue;
    const Unravelling& own =
        unravellings_.try_emplace(channel->channel.get(), *channel->channel).first->second;
    if (own.hazard() > 0) sites_.push_back({position, noise().and_then(own), &own});
  }
}

bool Route::splits(std::size_t position) const {
  const std::vector<int>* qubits = collapsed_qubits(op(position));
  const std::size_t entries = qubits != nullptr ? qubits->size()
                              : std::holds_alternative<ReadoutErrorOp>(op(position)) ? 1
                                                                                     : 0;
  for (std::size_t entry = 0; entry < entries; ++entry) {
    if (!outline_.is_final(index(position), entry)) return true;
  }
  return false;
}

// Wires are numbered by their first use. An op is sorted by the last wire that it depends on.
void Route::postpone_wires() {
  std::vector<int> reach(wires_.count());  // Of the last op on each wire.
  std::iota(reach.begin(), reach.end(), 0);
  std::vector<int> keys(size());
  std::vector<std::uint32_t> order(size());
  std::iota(order.begin(), order.end(), 0);
  auto first = order.begin();
  const auto sort_up_to = [&](auto end) {
    std::stable_sort(first, end,
                     [&](std::uint32_t a, std::uint32_t b) { return keys[a] < keys[b]; });
  };
  int last_used = 0;
  int used_before = 0;  // The stretch that is sorted.
  for (std::uint32_t i = 0; i < size(); ++i) {
    const Op& own = op(i);
    const auto for_each_wire = [&](auto visit) {
      const auto on_qubit = [&](int qubit) {
        if (!wires_.is_idle(qubit)) visit(wires_[qubit]);
      };
      if (const GateOp* gate = gate_of(own)) gate->for_each_qubit(on_qubit);
      if (const auto* channel = std::get_if<ChannelOp>(&own)) {
        std::ranges::for_each(channel->qubits, on_qubit);
      }
    };
    keys[i] = used_before;
    for_each_wire([&](int wire) { keys[i] = std::max(keys[i], reach[wire]); });
    for_each_wire([&](int wire) { reach[wire] = keys[i]; });
    last_used = std::max(last_used, keys[i]);
    if (splits(i) || std::holds_alternative<FlowOp>(own) || std::holds_alternative<AssignOp>(own)) {
      sort_up_to(order.begin() + i);
      first = order.begin() + i + 1;
      used_before = last_used;
    }
  }
  sort_up_to(order.end());
  order_ = std::move(order);
}

}  // namespace qstride::branch
