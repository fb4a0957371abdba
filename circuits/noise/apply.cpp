#include "circuits/noise/apply.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "circuits/noise/matcher.h"
#include "circuits/noise/prune.h"
#include "circuits/outline.h"
#include "gates/spelling.h"

namespace qstride {
namespace {

// The outermost labels that the model names, in order. Each is one gate, whatever it holds.
std::vector<std::size_t> named_labels(const NoiseModel& model, const Labels& labels) {
  std::vector<bool> is_named;
  for (const std::string& name : labels.names()) {
    is_named.push_back(model.rules_named(rule_name(name)) != nullptr);
  }
  std::vector<std::size_t> kept;
  for (std::size_t i = labels.all().size(); i-- > 0;) {
    const Labels::Label& label = labels.all()[i];
    if (is_named[label.name] && (kept.empty() || label.end <= labels.all()[kept.back()].first)) {
      kept.push_back(i);
    }
  }
  std::ranges::reverse(kept);
  return kept;
}

// One more than the highest classical bit that an expression reads.
int bits_read(const Circuit& circuit) {
  int count = 0;
  const auto read = [&](const Expression& expression) {
    expression.for_each_leaf([&](const Expression::Node& leaf) {
      for (const int clbit : leaf.clbits) count = std::max(count, clbit + 1);
    });
  };
  for (const Op& op : circuit.ops()) {
    if (const auto* flow = std::get_if<FlowOp>(&op)) read(flow->condition);
    if (const auto* assign = std::get_if<AssignOp>(&op)) read(assign->value);
    if (const auto* gate = std::get_if<SymbolicGateOp>(&op))
      std::ranges::for_each(gate->angles, read);
  }
  return count;
}

// The qubits that count at the end of the run, though no op reads them.
std::vector<bool> seen_at_end(const Circuit& circuit, const Outline& outline, KeepNoise keep) {
  std::vector<bool> seen(circuit.num_qubits(),
                         keep != KeepNoise::kOfCounts || !outline.writes_clbits());
  for (std::size_t i = 0; outline.writes_clbits() && i < circuit.ops().size(); ++i) {
    const auto* measure = std::get_if<MeasureOp>(&circuit.ops()[i]);
    for (std::size_t entry = 0; measure != nullptr && entry < measure->qubits.size(); ++entry) {
      if (outline.is_final(i, entry)) seen[measure->qubits[entry]] = false;
    }
  }
  return seen;
}

}  // namespace

class NoisyCircuitBuilder {
 public:
  NoisyCircuitBuilder(const NoiseModel& model, const Circuit& circuit, KeepNoise keep)
      : model_(model),
        circuit_(circuit),
        keep_(keep),
        outline_(circuit, keep != KeepNoise::kOfCounts),
        matcher_(model) {}

  NoisyCircuit build() {
    try {
      walk();
    } catch (const InputError& error) {
      throw InputError(circuit_.place_of(source_) + ": " + error.what());
    }
    const bool measures_all = !outline_.writes_clbits() && !model_.readout().empty();
    if (measures_all) {
      const MeasureOp measure{all_qubits(), all_qubits()};
      emit(measure, true);
      note_measured(measure);
      add_readout_errors();
    }
    std::vector<bool> dropped(ops_.size());
    noise::drop_unseen(ops_, added_, seen_at_end(circuit_, outline_, keep_), dropped);
    if (keep_ != KeepNoise::kAll)
      noise::drop_on_zeros(ops_, added_, circuit_.num_qubits(), dropped);
    Circuit noisy = assemble(dropped);
    if (measures_all) {
      noisy.num_clbits_ = std::max(circuit_.num_qubits(), bits_read(circuit_));
      noisy.registers_.clear();
      noisy.register_indices_.clear();
    }
    return {std::move(noisy), matcher_.warnings()};
  }

 private:
  void walk() {
    const Labels& labels = circuit_.labels();
    const std::vector<std::size_t> named = named_labels(model_, labels);
    auto next = named.begin();
    for (std::size_t i = 0;; ++i) {
      const bool at_end = i == circuit_.ops().size();
      const auto* measure = at_end ? nullptr : std::get_if<MeasureOp>(&circuit_.ops()[i]);
      if (measure == nullptr || !joins_measured(*measure)) add_readout_errors();
      for (; next != named.end() && labels.all()[*next].end == i; ++next) {
        qubits_.assign(labels.qubits(*next).begin(), labels.qubits(*next).end());
        const std::string_view name = rule_name(labels.names()[labels.all()[*next].name]);
        add_errors(matcher_.of_gate(name, qubits_), qubits_);
      }
      if (at_end) return;
      source_ = i;
      if (measure != nullptr) add_to_each("measure", measure->qubits);
      emit(circuit_.ops()[i], false);
      if (measure != nullptr) note_measured(*measure);
      if (next == named.end() || labels.all()[*next].first > i) add_behind(circuit_.ops()[i]);
    }
  }

  void add_behind(const Op& op) {
    if (const GateOp* gate = gate_of(op)) add_behind(*gate);
    if (const auto* reset = std::get_if<ResetOp>(&op)) add_to_each("reset", reset->qubits);
    const auto* delay = std::get_if<DelayOp>(&op);
    if (delay == nullptr) return;
    const std::vector<int> qubits = delay->qubits.empty() ? all_qubits() : delay->qubits;
    add_to_each("delay", qubits);
    for (const int qubit : qubits) {
      if (auto channel = matcher_.relaxation(qubit, *delay)) {
        emit(ChannelOp{std::move(channel), {qubit}}, true);
      }
    }
  }

  // With further controls, x is cx, ccx, c3x and so on, and they come first among its qubits.
  void add_behind(const GateOp& gate) {
    const Gate& row = gate.gate();
    qubits_.clear();
    gate.for_each_qubit([&](int qubit) { qubits_.push_back(qubit); });
    if (qubits_.empty()) return;
    if (row.payload == Gate::Payload::kNone && std::ssize(qubits_) == row.num_qubits()) {
      return add_errors(matcher_.of_gate(row.name, qubits_), qubits_);
    }
    const GateSpec spec = gate.spec();
    const std::size_t count = spec.controls.size();
    const std::string name =
        (count < 3 ? std::string(count, 'c') : 'c' + std::to_string(count)) + spec.gate;
    qubits_ = controls_and_qubits(spec);
    add_errors(matcher_.of_gate(rule_name(name), qubits_), qubits_);
  }

  // For an op that stands for one on each of its qubits, unless a rule lists them all.
  void add_to_each(std::string_view name, const std::vector<int>& qubits) {
    if (matcher_.lists(name, qubits)) return add_errors(matcher_.of_other(name, qubits), qubits);
    for (const int qubit : qubits) {
      qubits_.assign(1, qubit);
      add_errors(matcher_.of_other(name, qubits_), qubits_);
    }
  }

  void add_errors(std::span<const GateError> errors, const std::vector<int>& qubits) {
    for (const GateError& error : errors) {
      ChannelOp op{error.channel, error.on};
      for (int& place : op.qubits) place = qubits[place];
      emit(std::move(op), true);
    }
  }

  // Measurements in a row count as one, so that an error on several qubits finds them all.
  bool joins_measured(const MeasureOp& op) const {
    return op.variable == variable_ &&
           std::ranges::none_of(op.qubits, [&](int qubit) { return measured_.contains(qubit); }) &&
           std::ranges::none_of(op.clbits, [&](int bit) { return written_.contains(bit); });
  }

  void note_measured(const MeasureOp& op) {
    variable_ = op.variable;
    for (std::size_t i = 0; i < op.qubits.size(); ++i) measured_[op.qubits[i]] = op.clbits[i];
    written_.insert(op.clbits.begin(), op.clbits.end());
  }

  void add_readout_errors() {
    if (measured_.empty()) return;
    written_.clear();
    for (ReadoutErrorOp& op : matcher_.readout(std::exchange(measured_, {}), variable_)) {
      emit(std::move(op), true);
    }
  }

  void emit(Op op, bool added) {
    if (ops_.size() == kMaxOps) {
      throw InputError("with its noise, the circuit is beyond the limit of " +
                       count_of(kMaxOps, "op"));
    }
    ops_.push_back(std::move(op));
    sources_.push_back(static_cast<std::uint32_t>(source_));
    added_.push_back(added);
  }

  std::vector<int> all_qubits() const {
    std::vector<int> all(circuit_.num_qubits());
    std::iota(all.begin(), all.end(), 0);
    return all;
  }

  Circuit assemble(const std::vector<bool>& dropped) {
    auto derivation = std::make_shared<std::vector<Circuit::Source>>();
    std::vector<std::size_t> moved_to(circuit_.ops().size());
    std::size_t count = 0;
    for (std::size_t i = 0; i < ops_.size(); ++i) {
      if (dropped[i]) continue;
      if (!added_[i]) moved_to[sources_[i]] = count;
      Circuit::Source source = circuit_.source_of(sources_[i]);
      source.is_noise |= added_[i];
      derivation->push_back(source);
      if (count != i) ops_[count] = std::move(ops_[i]);
      ++count;
    }
    ops_.erase(ops_.begin() + static_cast<std::ptrdiff_t>(count), ops_.end());
    // A jump leads back to a "while", or on to what follows an op of control flow.
    for (std::size_t i = 0; i < moved_to.size(); ++i) {
      if (auto* flow = std::get_if<FlowOp>(&ops_[moved_to[i]])) {
        flow->target = flow->target < i ? moved_to[flow->target] : moved_to[flow->target - 1] + 1;
      }
    }
    Circuit noisy = circuit_;
    noisy.ops_ = std::move(ops_);
    noisy.sources_ = std::move(derivation);
    noisy.labels_ = {};
    return noisy;
  }

  const NoiseModel& model_;
  const Circuit& circuit_;
  const KeepNoise keep_;
  const Outline outline_;
  noise::Matcher matcher_;

  std::vector<Op> ops_;
  std::vector<std::uint32_t> sources_;  // For each, the original op that it is or goes with.
  std::vector<bool> added_;
  std::size_t source_ = 0;
  std::vector<int> qubits_;

  // The measurements that wait for their readout errors.
  std::map<int, int> measured_;  // The bit of each qubit.
  std::set<int> written_;
  int variable_ = kClbits;
};

NoisyCircuit apply_noise(const NoiseModel& model, const Circuit& circuit, KeepNoise keep) {
  return NoisyCircuitBuilder(model, circuit, keep).build();
}

}  // namespace qstride
