// The circuit's blocks, and the targets that link their ops.
#include <utility>

#include "circuits/circuit.h"
#include "gates/spelling.h"

namespace qstride {

using enum FlowOp::Kind;

Circuit& Circuit::flow(FlowOp::Kind kind, Expression condition) {
  const std::size_t index = ops_.size();
  const bool opens = kind == kIf || kind == kWhile;
  if (!opens) condition = {};
  add(kFlowNames.at(static_cast<int>(kind)), [&](std::string_view /*name*/) {
    check_flow(kind);
    check_expression(condition);
    return FlowOp{kind, condition, index + 1};
  });
  note_expression(condition);
  if (opens) {
    open_.push_back({index});
  } else if (kind == kBreak) {
    open_[*innermost_loop()].breaks.push_back(index);
  } else if (kind == kContinue) {
    flow_at(index).target = open_[*innermost_loop()].opener;
  } else if (kind == kElse) {
    flow_at(std::exchange(open_.back().opener, index)).target = index + 1;
  } else {
    const Block& block = open_.back();
    flow_at(block.opener).target = index + 1;
    for (const std::size_t exit : block.breaks) flow_at(exit).target = index + 1;
    if (flow_at(block.opener).kind == kWhile) flow_at(index).target = block.opener;
    open_.pop_back();
  }
  return *this;
}

void Circuit::check_flow(FlowOp::Kind kind) const {
  if ((kind == kIf || kind == kWhile) && open_.size() == kMaxBlockDepth) {
    throw InputError("blocks are nested beyond the limit of " + count_of(kMaxBlockDepth, "level"));
  }
  if ((kind == kBreak || kind == kContinue) && !innermost_loop()) {
    throw InputError("stands outside any loop");
  }
  if (kind == kElse && (open_.empty() || std::get<FlowOp>(ops_[open_.back().opener]).kind != kIf)) {
    throw InputError(R"(has no open "if" before it)");
  }
  if (kind == kEnd && open_.empty()) throw InputError(R"(has no open "if" or "while" before it)");
}

std::optional<std::size_t> Circuit::innermost_loop() const {
  for (std::size_t level = open_.size(); level-- > 0;) {
    if (std::get<FlowOp>(ops_[open_[level].opener]).kind == kWhile) return level;
  }
  return std::nullopt;
}

void Circuit::check_closed() const {
  if (open_.empty()) return;
  const std::size_t index = open_.back().opener;
  throw OpError(index, kFlowNames.at(static_cast<int>(std::get<FlowOp>(ops_[index]).kind)),
                R"(a block is still open; close it with "end")");
}

}  // namespace qstride
