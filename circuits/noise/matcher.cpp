#include "circuits/noise/matcher.h"

#include <algorithm>
#include <iterator>
#include <set>

#include "circuits/rules.h"
#include "gates/spelling.h"

namespace qstride::noise {
namespace {

bool is_label(std::string_view name) {
  return gate_or_null(name) == nullptr && std::ranges::count(kOtherRuleNames, name) == 0;
}

// A device does these by a change of frame, so its model has no rule for them.
bool is_virtual(std::string_view name) { return name == "rz" || name == "p" || name == "u1"; }

}  // namespace

const Matcher::Rules* Matcher::find(std::string_view name, const std::vector<int>& qubits) {
  const NoiseModel::ByQubits* named = model_.rules_named(name);
  if (named == nullptr) return nullptr;
  const Rules* best = nullptr;
  // A rule that a closer one overrides has still found its gate.
  for (const auto found : {named->find({}), named->find(qubits)}) {
    if (found == named->end()) continue;
    best = &found->second;
    for (const std::uint32_t rule : *best) used_[rule] = true;
  }
  return best;
}

bool Matcher::lists(std::string_view name, const std::vector<int>& qubits) const {
  const NoiseModel::ByQubits* named = model_.rules_named(name);
  return named != nullptr && named->contains(qubits);
}

std::span<const GateError> Matcher::errors_of(std::string_view name, const Rules* rules,
                                              std::size_t width) {
  if (rules == nullptr) return {};
  const auto [entry, is_new] = errors_.try_emplace({rules, width});
  for (std::size_t i = 0; is_new && i < rules->size(); ++i) {
    for (const GateError& error : model_.rules()[(*rules)[i]].errors) {
      try {
        std::ranges::move(fitted(error, width), std::back_inserter(entry->second));
      } catch (const InputError& cause) {
        throw InputError("the rule for " + quote(name) + " does not fit: " + cause.what());
      }
    }
  }
  return entry->second;
}

std::span<const GateError> Matcher::of_gate(std::string_view name, const std::vector<int>& qubits) {
  const Rules* named = find(name, qubits);
  const Rules* any = find(kAnyGate, qubits);
  if (named == nullptr && any == nullptr) {
    const bool is_known = model_.rules_named(name) != nullptr;
    lacking_.try_emplace({std::string(name), is_known ? qubits : std::vector<int>{}},
                         qubits.size());
  }
  return errors_of(name, named != nullptr ? named : any, qubits.size());
}

std::span<const GateError> Matcher::of_other(std::string_view name,
                                             const std::vector<int>& qubits) {
  return errors_of(name, find(name, qubits), qubits.size());
}

double Matcher::seconds_of(const DelayOp& delay) {
  met_open_delay_ |= !delay.duration;
  const double duration = delay.duration.value_or(0);
  if (delay.unit != DelayOp::Unit::kDt || duration == 0) return duration * seconds_in(delay.unit);
  used_dt_ = true;
  if (const std::optional<double> dt = model_.dt()) return duration * *dt;
  throw InputError(
      "the delay is in dt, whose length the noise model does not give; set it in seconds, with "
      "--dt or the model's dt");
}

std::shared_ptr<const KrausChannel> Matcher::relaxation(int qubit, const DelayOp& delay) {
  auto found = model_.relaxation().find(qubit);
  if (found == model_.relaxation().end()) found = model_.relaxation().find(std::nullopt);
  if (found == model_.relaxation().end()) return nullptr;
  const double time = seconds_of(delay);
  if (time == 0) return nullptr;
  const auto [t1, t2] = found->second;
  auto& channel = relaxations_[{t1, t2, time}];
  if (!channel)
    channel = gate_error({.gate = "thermal_relaxation", .params = {t1, t2, time}}).channel;
  return channel;
}

std::vector<ReadoutErrorOp> Matcher::readout(std::map<int, int> bits, int variable) {
  const NoiseModel::ByQubits& index = model_.readout_by_qubits();
  std::vector<ReadoutErrorOp> ops;
  const auto add = [&](const Rules& rules, const std::vector<int>& qubits) {
    std::vector<int> clbits;
    clbits.reserve(qubits.size());
    for (const int qubit : qubits) clbits.push_back(bits.extract(qubit).mapped());
    for (const std::uint32_t rule : rules) {
      used_readout_[rule] = true;
      ops.push_back({model_.readout()[rule].error, clbits, variable});
    }
  };
  // The rules for several qubits go first. Those that start with one qubit lie side by side.
  const auto is_left = [&](int qubit) { return bits.contains(qubit); };
  for (const auto& [qubit, bit] : std::map(bits)) {
    for (auto rule = index.upper_bound({qubit}); rule != index.end() && rule->first[0] == qubit;
         ++rule) {
      if (std::ranges::all_of(rule->first, is_left)) add(rule->second, rule->first);
    }
  }
  const auto everywhere = index.find({});
  if (everywhere != index.end()) {
    for (const std::uint32_t rule : everywhere->second) used_readout_[rule] = true;
  }
  while (!bits.empty()) {
    const std::vector<int> qubit{bits.begin()->first};
    const auto own = index.find(qubit);
    add(own != index.end()          ? own->second
        : everywhere != index.end() ? everywhere->second
                                    : Rules{},
        qubit);
  }
  return ops;
}

// So many rules on given qubits were made for a whole device, of which a circuit uses a part.
bool Matcher::covers_a_device() const {
  constexpr std::size_t kMostByHand = 8;
  std::size_t count = 0;
  bool any_used = false;
  for (std::size_t i = 0; i < used_.size(); ++i) {
    if (model_.rules()[i].qubits.empty()) continue;
    ++count;
    any_used |= used_[i];
  }
  for (std::size_t i = 0; i < used_readout_.size(); ++i) {
    if (model_.readout()[i].qubits.empty()) continue;
    ++count;
    any_used |= used_readout_[i];
  }
  return count > kMostByHand && any_used;
}

ShortList Matcher::unused_rules(bool is_broad) const {
  ShortList list;
  for (std::size_t i = 0; i < used_.size(); ++i) {
    const NoiseRule& rule = model_.rules()[i];
    if (used_[i] ||
        (is_broad && !rule.qubits.empty() && std::ranges::none_of(rule.gates, is_label)))
      continue;
    list.add([&] {
      std::string names;
      for (const std::string& name : rule.gates)
        names.append(names.empty() ? "" : " or ").append(quote(name));
      return on_qubits(names, rule.qubits);
    });
  }
  for (std::size_t i = 0; i < used_readout_.size(); ++i) {
    const std::vector<int>& qubits = model_.readout()[i].qubits;
    if (used_readout_[i] || (is_broad && qubits.size() == 1)) continue;
    list.add([&] { return on_qubits("readout", qubits); });
  }
  return list;
}

// Unless `all`, those that an unused rule on as many qubits may have been meant for.
ShortList Matcher::gates_without_noise(bool all) const {
  std::set<std::size_t> widths;
  for (std::size_t i = 0; !all && !lacking_.empty() && i < used_.size(); ++i) {
    const NoiseRule& rule = model_.rules()[i];
    if (!used_[i] && std::ranges::any_of(rule.gates, gate_or_null))
      widths.insert(rule.qubits.size());
  }
  ShortList list;
  for (const auto& entry : lacking_) {
    const auto& gate = entry.first;
    if (!all && (!widths.contains(entry.second) || is_virtual(gate.first))) continue;
    list.add([&] { return on_qubits(quote(gate.first), gate.second); });
  }
  return list;
}

std::vector<std::string> Matcher::warnings() const {
  std::vector<std::string> all;
  const std::optional<std::string>& device = model_.device();
  const bool is_broad = device || covers_a_device();
  if (const ShortList list = is_broad ? gates_without_noise(device.has_value()) : ShortList();
      list.count() > 0) {
    all.push_back("these gates run without noise, as " +
                  (device ? *device + " has no calibration" : "the model has no rule") +
                  " for them: " + list.text() + "; transpile the circuit for the device");
  }
  if (const ShortList list = device ? ShortList() : unused_rules(is_broad); list.count() > 0) {
    all.push_back(count_of(list.count(), "rule") + " of the noise model " +
                  (list.count() == 1 ? "matches" : "match") +
                  " no gate of the circuit: " + list.text());
  }
  if (met_open_delay_) {
    all.emplace_back(
        "a delay of unknown length runs without relaxation; schedule the circuit "
        "first");
  }
  if (used_dt_ && model_.dt_is_guess()) {
    all.emplace_back(
        "the calibration does not give dt, so delays take it as 2/9 ns, which its gate lengths "
        "suggest; set it with --dt or the model's dt");
  }
  return all;
}

}  // namespace qstride::noise
