#include "tests/support/dynamic_reference.h"

#include <cmath>
#include <numeric>
#include <optional>
#include <stdexcept>
#include <utility>

#include "circuits/classical/classical.h"
#include "circuits/outline.h"
#include "tests/support/reference.h"

namespace qstride::test {
namespace {

// The state is never normalised: its squared norm is the branch's probability.
struct Branch {
  Amplitudes state;
  Classical classical;
  std::size_t op = 0;
  std::size_t entry = 0;  // Of the qubits of a measurement or reset.
  std::size_t steps = 0;
};

double weight(const Amplitudes& state) {
  return std::accumulate(state.begin(), state.end(), 0.0,
                         [](double sum, Complex a) { return sum + std::norm(a); });
}

template <class Bit>
std::string bit_string(int width, const Bit& bit) {
  std::string text;
  for (int i = width; i-- > 0;) text += bit(i) ? '1' : '0';
  return text;
}

class Enumeration {
 public:
  Enumeration(const Circuit& circuit, Parameters values, double cutoff)
      : circuit_(circuit), values_(std::move(values)), cutoff_(cutoff) {}

  Distribution run() {
    const bool counted = Outline(circuit_).writes_clbits();
    Distribution result;
    pending_.push_back({reference_state(Circuit(circuit_.num_qubits())), Classical(circuit_)});
    while (!pending_.empty()) {
      Branch branch = std::move(pending_.back());
      pending_.pop_back();
      if (!finish(branch)) continue;
      if (counted) {
        const auto clbit = [&](int i) { return branch.classical.bit(i); };
        result[bit_string(circuit_.num_clbits(), clbit)] += weight(branch.state);
        continue;
      }
      for (std::size_t index = 0; index < branch.state.size(); ++index) {
        const auto qubit = [&](int i) { return (index >> i & 1) != 0; };
        const double probability = std::norm(branch.state[index]);
        if (probability >= cutoff_) result[bit_string(circuit_.num_qubits(), qubit)] += probability;
      }
    }
    return result;
  }

  Amplitudes density_matrix() {
    skipped_.emplace(circuit_);
    pending_.push_back({reference_state(Circuit(circuit_.num_qubits())), Classical(circuit_)});
    const std::size_t size = pending_[0].state.size();
    Amplitudes matrix(size * size);
    while (!pending_.empty()) {
      Branch branch = std::move(pending_.back());
      pending_.pop_back();
      if (!finish(branch)) continue;
      for (std::size_t i = 0; i < matrix.size(); ++i) {
        matrix[i] += branch.state[i / size] * std::conj(branch.state[i % size]);
      }
    }
    return matrix;
  }

 private:
  // False if the branch split before the end.
  bool finish(Branch& branch) {
    Action action;
    while (branch.op < circuit_.ops().size()) {
      if (++branch.steps > circuit_.ops().size() + 1'000'000) {
        throw std::runtime_error("a loop does not end");
      }
      const Op& op = circuit_.ops()[branch.op];
      std::size_t next = branch.op + 1;
      if (const auto* gate = std::get_if<GateOp>(&op)) {
        describe(*gate, action);
        apply_reference(action, branch.state);
      } else if (const auto* symbolic = std::get_if<SymbolicGateOp>(&op)) {
        describe(*symbolic, branch.classical, values_, action);
        apply_reference(action, branch.state);
      } else if (const auto* assign = std::get_if<AssignOp>(&op)) {
        branch.classical.assign(*assign, circuit_.variables(), values_);
      } else if (const auto* flow = std::get_if<FlowOp>(&op)) {
        next = branch.classical.next(*flow, branch.op, values_);
      } else if (const auto* error = std::get_if<ReadoutErrorOp>(&op)) {
        misread(branch, *error);
        return false;
      } else if (!std::holds_alternative<BarrierOp>(op) && !std::holds_alternative<DelayOp>(op)) {
        split(branch, op);
        return false;
      }
      branch.op = next;
    }
    return true;
  }

  void misread(const Branch& branch, const ReadoutErrorOp& op) {
    const std::span<const double> row = op.error->row(branch.classical.read(op));
    for (std::size_t value = 0; value < row.size(); ++value) {
      Branch child = branch;
      for (Complex& amplitude : child.state) amplitude *= std::sqrt(row[value]);
      child.classical.record(op, value);
      ++child.op;
      if (weight(child.state) >= cutoff_) pending_.push_back(std::move(child));
    }
  }

  void split(const Branch& branch, const Op& op) {
    const auto* measure = std::get_if<MeasureOp>(&op);
    Action action;
    KrausSet outcomes{{1, 0, 0, 0}, {0, 0, 0, 1}};
    std::size_t entries = 1;
    if (const auto* channel = std::get_if<ChannelOp>(&op)) {
      action.targets = channel->qubits;
      outcomes = channel->channel->type().make(channel->channel->arguments());
    } else {
      const auto& qubits = measure != nullptr ? measure->qubits : std::get<ResetOp>(op).qubits;
      action.targets = {qubits[branch.entry]};
      entries = qubits.size();
      if (measure == nullptr) outcomes[1] = {0, 1, 0, 0};
      if (measure != nullptr && skipped_ && skipped_->is_final(branch.op, branch.entry)) {
        outcomes = {{1, 0, 0, 1}};
      }
    }
    for (std::size_t outcome = 0; outcome < outcomes.size(); ++outcome) {
      Branch child = branch;
      action.numbers = outcomes[outcome];
      apply_reference(action, child.state);
      if (weight(child.state) < cutoff_) continue;
      if (measure != nullptr) child.classical.record(*measure, child.entry, outcome == 1);
      child.entry = (child.entry + 1) % entries;
      if (child.entry == 0) ++child.op;
      pending_.push_back(std::move(child));
    }
  }

  const Circuit& circuit_;
  Parameters values_;
  double cutoff_;
  std::vector<Branch> pending_;
  std::optional<Outline> skipped_;  // If set, its final measurements are left out.
};

}  // namespace

Distribution reference_distribution(const Circuit& circuit, const Parameters& values,
                                    double cutoff) {
  return Enumeration(circuit, circuit.parameter_values(values), cutoff).run();
}

Amplitudes reference_density_matrix(const Circuit& circuit) {
  return Enumeration(circuit, circuit.parameter_values({}), 1e-18).density_matrix();
}

double total_variation(const Distribution& a, const Distribution& b) {
  Distribution difference = a;
  for (const auto& [bits, probability] : b) difference[bits] -= probability;
  double sum = 0;
  for (const auto& entry : difference) sum += std::abs(entry.second);
  return sum / 2;
}

}  // namespace qstride::test
