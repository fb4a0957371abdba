#include "simulator/density/runner.h"

#include <algorithm>
#include <utility>
#include <variant>

#include "simulator/density/mixed_readout.h"
#include "simulator/loops.h"

namespace qstride::density {
namespace {

// A matrix entry must stay in the range of a half. Later splits make up the rest.
constexpr double kMostGrowth = 1024;

}  // namespace

Runner::Runner(Job& job, Goal goal)
    : job_(job),
      goal_(goal),
      liveness_(job.circuit, job.outline, goal),
      doubler_(job.circuit, job.wires),
      poll_([this](double /*share*/) {
        if (job_.progress) job_.progress(done_);
      }) {}

void Runner::cover(double first, double last) {
  first_ = first;
  last_ = last;
}

void Runner::run(Branch& branch, const schedule::Scheduler::Gates& gates) {
  const auto ops = static_cast<double>(job_.circuit.ops().size() + 1);
  const auto start = static_cast<double>(branch.place.op);
  const kernels::Poll poll = [&](double share) {
    const double reached = start + share * (static_cast<double>(branch.place.op) - start);
    done_ = std::max(done_, first_ + (last_ - first_) * reached / ops);
    poll_(0);
  };
  poll(0);
  const auto owed_and_gates = [&](Action& action) {
    if (!branch.owed) return gates(action);
    action = std::move(*branch.owed);
    branch.owed.reset();
    return true;
  };
  job_.passes += branch.matrix->run(owed_and_gates, poll);
  branch.matrix->backend->wait(poll);
}

void Runner::pay(Branch& branch) {
  if (branch.owed) run(branch, [](Action& /*action*/) { return false; });
}

bool Runner::advance(Branch& branch, bool until_quiet) {
  const Place& place = branch.place;
  bool at_split = false;
  run(branch, [&](Action& action) {
    while (!doubler_.next(action)) {
      if (at_split || place.op == job_.circuit.ops().size()) return false;
      if (until_quiet && place.entry == 0 && liveness_.is_quiet(place.op)) return false;
      at_split = !at_place(job_.circuit, place.op, [&] { return step(branch); });
    }
    return true;
  });
  return at_split;
}

// False, having done nothing, at a split.
bool Runner::step(Branch& branch) {
  Place& place = branch.place;
  if (liveness_.splits(place.op, place.entry)) return false;
  const Op& op = job_.circuit.ops()[place.op];
  std::size_t next = place.op + 1;
  if (const auto* measure = std::get_if<MeasureOp>(&op)) {
    if (place.entry < measure->qubits.size()) {
      if (!job_.outline.is_final(place.op, place.entry)) {
        doubler_.add_unread_measurement(measure->qubits[place.entry]);
      }
      ++place.entry;
      return true;
    }
  } else if (const auto* reset = std::get_if<ResetOp>(&op)) {
    for (std::size_t entry = 0; entry < reset->qubits.size(); ++entry) {
      if (goal_ == Goal::kAverage || !job_.outline.is_final(place.op, entry)) {
        doubler_.add_reset(reset->qubits[entry]);
      }
    }
  } else if (const auto* assign = std::get_if<AssignOp>(&op)) {
    branch.classical.assign(*assign, job_.circuit.variables(), doubler_.values());
  } else if (const auto* flow = std::get_if<FlowOp>(&op)) {
    next = branch.classical.next(*flow, place.op, doubler_.values());
    if (next < place.op) {
      poll_(0);
      check_iteration(job_.circuit, next, ++place.iterations);
    }
  } else {
    // A wide channel takes long to plan, and hundreds of them may share a pass.
    const auto* noise = std::get_if<ChannelOp>(&op);
    if (noise != nullptr && noise->qubits.size() > 2) poll_(0);
    next = doubler_.add(place.op, branch.classical);
  }
  place = {next, 0, place.iterations};
  return true;
}

std::vector<double> Runner::weigh(const Branch& branch) const {
  const MixedReadout readout(*branch.matrix, job_.wires);
  const Op& op = job_.circuit.ops()[branch.place.op];
  if (const auto* misread = std::get_if<ReadoutErrorOp>(&op)) {
    const double trace = readout.trace();
    std::vector<double> weights;
    for (const double chance : misread->error->row(branch.classical.read(*misread))) {
      weights.push_back(chance * trace);
    }
    return weights;
  }
  const int qubit = std::get<MeasureOp>(op).qubits[branch.place.entry];
  const kernels::Index mask = job_.wires.is_idle(qubit) ? 0 : kernels::bit(job_.wires[qubit]);
  const std::vector<double> diagonal = readout.diagonal();
  std::vector<double> weights(2);
  for (std::size_t i = 0; i < diagonal.size(); ++i) weights[(i & mask) != 0 ? 1 : 0] += diagonal[i];
  return weights;
}

void Runner::choose(Branch& branch, std::size_t outcome, double weight) const {
  const Op& op = job_.circuit.ops()[branch.place.op];
  if (const auto* misread = std::get_if<ReadoutErrorOp>(&op)) {
    if (goal_ == Goal::kAverage) {
      branch.owed = scaling(misread->error->row(branch.classical.read(*misread))[outcome]);
    }
    branch.classical.record(*misread, outcome);
    ++branch.place.op;
    return;
  }
  const auto& measure = std::get<MeasureOp>(op);
  if (const int qubit = measure.qubits[branch.place.entry]; !job_.wires.is_idle(qubit)) {
    const double factor = goal_ == Goal::kShots ? std::min(kMostGrowth, 1 / weight) : 1;
    branch.owed = doubler_.projection(qubit, outcome == 1, factor);
  }
  branch.classical.record(measure, branch.place.entry++, outcome == 1);
}

}  // namespace qstride::density
