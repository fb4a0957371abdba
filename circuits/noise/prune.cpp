#include "circuits/noise/prune.h"

#include <algorithm>
#include <cstddef>
#include <utility>

namespace qstride::noise {
namespace {

bool keeps_zero(const KrausChannel& channel) {
  const std::size_t size = std::size_t{1} << channel.num_qubits();
  return std::ranges::all_of(channel.form().kraus, [&](const std::vector<Complex>& matrix) {
    for (std::size_t row = 1; row < size; ++row) {
      if (std::norm(matrix[row * size]) > 1e-28) return false;
    }
    return true;
  });
}

void mark(std::vector<bool>& marks, const std::vector<int>& qubits) {
  for (const int qubit : qubits) marks[qubit] = true;
}

bool any_marked(const std::vector<bool>& marks, const std::vector<int>& qubits) {
  return std::ranges::any_of(qubits, [&](int qubit) { return marks[qubit]; });
}

void mark_gate(std::vector<bool>& marks, const Op& op) {
  static const Gate& identity = find_gate("id");
  const GateOp* gate = gate_of(op);
  if (gate != nullptr && &gate->gate() != &identity) {
    gate->for_each_qubit([&](int qubit) { marks[qubit] = true; });
  }
}

// The outermost blocks, each from its first op to behind its last.
std::vector<std::pair<std::size_t, std::size_t>> blocks_of(std::span<const Op> ops) {
  std::vector<std::pair<std::size_t, std::size_t>> blocks;
  int depth = 0;
  for (std::size_t i = 0; i < ops.size(); ++i) {
    const auto* flow = std::get_if<FlowOp>(&ops[i]);
    if (flow == nullptr) continue;
    const bool opens = flow->kind == FlowOp::Kind::kIf || flow->kind == FlowOp::Kind::kWhile;
    if (opens && depth++ == 0) blocks.emplace_back(i, 0);
    if (flow->kind == FlowOp::Kind::kEnd && --depth == 0) blocks.back().second = i + 1;
  }
  return blocks;
}

}  // namespace

// In a block, any op may come before any other. So both walks first take in all that it may do.

void drop_on_zeros(std::span<const Op> ops, const std::vector<bool>& added, int num_qubits,
                   std::vector<bool>& dropped) {
  std::vector<bool> moved(num_qubits);
  const auto blocks = blocks_of(ops);
  auto block = blocks.begin();
  std::size_t block_end = 0;
  for (std::size_t i = 0; i < ops.size(); ++i) {
    if (block != blocks.end() && block->first == i) {
      block_end = block++->second;
      for (const Op& op : ops.subspan(i, block_end - i)) {
        mark_gate(moved, op);
        const auto* channel = std::get_if<ChannelOp>(&op);
        if (channel != nullptr && (channel->qubits.size() > 1 || !keeps_zero(*channel->channel))) {
          mark(moved, channel->qubits);
        }
      }
    }
    if (dropped[i]) continue;
    mark_gate(moved, ops[i]);
    if (const auto* channel = std::get_if<ChannelOp>(&ops[i])) {
      dropped[i] = added[i] && !any_marked(moved, channel->qubits) && keeps_zero(*channel->channel);
      if (!dropped[i]) mark(moved, channel->qubits);
    } else if (const auto* reset = std::get_if<ResetOp>(&ops[i]);
               reset != nullptr && i >= block_end) {
      for (const int qubit : reset->qubits) moved[qubit] = false;
    }
  }
}

void drop_unseen(std::span<const Op> ops, const std::vector<bool>& added, std::vector<bool> seen,
                 std::vector<bool>& dropped) {
  const auto use = [&](const Op& op, bool is_kept) {
    mark_gate(seen, op);
    if (const auto* measure = std::get_if<MeasureOp>(&op)) mark(seen, measure->qubits);
    const auto* channel = std::get_if<ChannelOp>(&op);
    if (channel != nullptr && is_kept && channel->qubits.size() > 1) mark(seen, channel->qubits);
  };
  auto blocks = blocks_of(ops);
  for (std::size_t i = ops.size(); i-- > 0;) {
    if (!blocks.empty() && blocks.back().second == i + 1) {
      for (std::size_t inner = blocks.back().first; inner < i; ++inner) use(ops[inner], true);
      blocks.pop_back();
    }
    const auto* channel = std::get_if<ChannelOp>(&ops[i]);
    if (channel != nullptr && added[i] && !any_marked(seen, channel->qubits)) dropped[i] = true;
    use(ops[i], !dropped[i]);
  }
}

}  // namespace qstride::noise
