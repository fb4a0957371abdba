#include "simulator/branch/walker.h"

#include <algorithm>
#include <utility>

#include "simulator/circuit_gates.h"
#include "simulator/loops.h"

namespace qstride::branch {
namespace {

// After so many iterations one shot goes ahead alone, so that an endless loop meets its limit at
// the cost of one shot and not of all.
constexpr std::size_t kSuspectIterations = 1000;

}  // namespace

bool Walker::next_gate(Batch& batch, Variants& variants, Action& action) const {
  bool is_gate = false;
  const auto next = [&] { return step(batch, variants, action, is_gate); };
  while (!is_gate && batch.place.op < route_.size() &&
         at_place(route_.circuit(), route_.index(batch.place.op), next)) {
  }
  return is_gate;
}

bool Walker::step(Batch& batch, Variants& variants, Action& action, bool& is_gate) const {
  Place& place = batch.place;
  const Op& op = route_.op(place.op);
  if (route_.splits(place.op)) return false;
  const bool reads =
      std::holds_alternative<FlowOp>(op) || std::holds_alternative<SymbolicGateOp>(op);
  for (std::size_t row = 1; reads && row < batch.rows.size(); ++row) {
    if (!agrees(batch, row)) return false;
  }
  std::size_t next = place.op + 1;
  if (const auto* flow = std::get_if<FlowOp>(&op)) {
    next = batch.rows[0].classical.next(*flow, place.op, values_);
    if (next < place.op && !iterate(place, next)) return false;
  } else if (const auto* assign = std::get_if<AssignOp>(&op)) {
    for (Branch& row : batch.rows)
      row.classical.assign(*assign, route_.circuit().variables(), values_);
  } else if (const auto* channel = std::get_if<ChannelOp>(&op)) {
    if (!jumper_.draw(batch, *channel)) return false;
    is_gate = jumper_.describe(batch, *channel, variants, action);
  } else {
    is_gate = describe_gate(op, batch.rows[0].classical, values_, route_.wires(), action);
  }
  place.op = next;
  return true;
}

// Counts a jump back to a loop's start. False if one shot must first be sent ahead.
bool Walker::iterate(Place& place, std::size_t start) const {
  poll_(0);
  if (place.iterations == kSuspectIterations && !place.scouted) return false;
  check_iteration(route_.circuit(), start, ++place.iterations);
  return true;
}

// With the first row, on a condition or on angles.
bool Walker::agrees(const Batch& batch, std::size_t row) const {
  const Op& op = route_.op(batch.place.op);
  const Classical& first = batch.rows[0].classical;
  const Classical& own = batch.rows[row].classical;
  if (const auto* flow = std::get_if<FlowOp>(&op)) {
    return first.next(*flow, batch.place.op, values_) == own.next(*flow, batch.place.op, values_);
  }
  return std::ranges::all_of(std::get<SymbolicGateOp>(op).angles, [&](const Expression& angle) {
    return first.evaluate(angle, values_) == own.evaluate(angle, values_);
  });
}

std::vector<Child> Walker::part_ways(Batch& batch) const {
  std::vector<Child> children;
  bool differ = false;
  for (std::size_t row = 0; row < batch.rows.size(); ++row) {
    const bool same = at_place(route_.circuit(), route_.index(batch.place.op),
                               [&] { return agrees(batch, row); });
    children.push_back(
        {.parent = row, .shots = std::move(batch.rows[row].shots), .group = same ? 0U : 1U});
    differ |= !same;
  }
  if (differ) return children;

  batch.place.scouted = true;
  if (Shots& last = children.back().shots; last.size() > 1) {
    Child scout{.parent = children.back().parent, .shots = {last.back()}};
    last.pop_back();
    children.push_back(std::move(scout));
  }
  children.back().group = 1;
  return children;
}

}  // namespace qstride::branch
