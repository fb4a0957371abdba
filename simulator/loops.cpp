#include "simulator/loops.h"

#include <algorithm>
#include <bit>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace qstride {
namespace {

// Whether the body of the loop at `start` has a break, or writes something that its condition
// reads.
bool can_end(const Circuit& circuit, std::size_t start) {
  const auto& loop = std::get<FlowOp>(circuit.ops()[start]);
  const auto is_read = [&](int variable, const std::vector<int>& bits) {
    bool read = false;
    loop.condition.for_each_leaf([&](const Expression::Node& leaf) {
      read |= variable == kClbits
                  ? std::ranges::find_first_of(leaf.clbits, bits) != leaf.clbits.end()
                  : leaf.kind == Expression::Node::Kind::kVariable && leaf.index == variable;
    });
    return read;
  };
  const auto body = std::span(circuit.ops()).subspan(start, loop.target - start);
  return std::ranges::any_of(body, [&](const Op& op) {
    if (const auto* measure = std::get_if<MeasureOp>(&op))
      return is_read(measure->variable, measure->clbits);
    if (const auto* assign = std::get_if<AssignOp>(&op))
      return is_read(assign->variable, assign->clbits);
    const auto* flow = std::get_if<FlowOp>(&op);
    return flow != nullptr && flow->kind == FlowOp::Kind::kBreak;
  });
}

}  // namespace

void check_iteration(const Circuit& circuit, std::size_t start, std::size_t iterations) {
  if (std::has_single_bit(iterations) && !can_end(circuit, start)) {
    throw InputError("this loop never ends: nothing in it changes its condition");
  }
  if (iterations > kMaxIterations) {
    throw InputError("a shot is still in this loop after " + std::to_string(kMaxIterations) +
                     " iterations, which is the limit; does its condition ever fail?");
  }
}

}  // namespace qstride
