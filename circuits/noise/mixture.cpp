#include "circuits/noise/mixture.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <optional>
#include <utility>

#include "gates/power.h"
#include "gates/spelling.h"

namespace qstride::noise {
namespace {

// Adds up the terms that have the same steps, and gives the place of each in the sum.
class TermSum {
 public:
  std::size_t add(double probability, std::vector<const Step*> steps) {
    const auto [entry, is_new] = places_.try_emplace(steps, terms_.size());
    if (is_new) terms_.push_back({0, std::move(steps)});
    terms_[entry->second].probability += probability;
    return entry->second;
  }

  Mixture& terms() { return terms_; }

 private:
  Mixture terms_;
  std::map<std::vector<const Step*>, std::size_t> places_;
};

// If the first step is drawn independently of the others, takes it off and returns it.
std::optional<Mixture> take_first(Mixture& mixture) {
  TermSum firsts;
  TermSum rests;
  std::map<std::pair<std::size_t, std::size_t>, double> joint;
  for (const auto& [probability, steps] : mixture) {
    if (steps.empty()) return std::nullopt;
    joint[{firsts.add(probability, {steps[0]}),
           rests.add(probability, {steps.begin() + 1, steps.end()})}] += probability;
  }
  // The pairs that do not occur are wrong by all that the others leave.
  double covered = 0;
  double wrong = 0;
  for (const auto& [pair, probability] : joint) {
    const double product =
        firsts.terms()[pair.first].probability * rests.terms()[pair.second].probability;
    covered += product;
    wrong += std::abs(product - probability);
  }
  if (wrong + std::abs(1 - covered) > 1e-13) return std::nullopt;
  mixture = std::move(rests.terms());
  return std::move(firsts.terms());
}

std::vector<int> support_of(const Mixture& mixture) {
  std::vector<int> qubits;
  for (const Term& term : mixture) {
    for (const Step* step : term.steps) {
      for (const std::vector<Action>& product : *step) {
        for (const Action& action : product) {
          action.for_each_qubit([&](int qubit) { qubits.push_back(qubit); });
        }
      }
    }
  }
  std::ranges::sort(qubits);
  qubits.erase(std::unique(qubits.begin(), qubits.end()), qubits.end());
  return qubits;
}

KrausSet followed_by(const KrausSet& set, const Step& step, const std::vector<int>& support) {
  const auto renumber = [&](int& qubit) {
    qubit = static_cast<int>(std::ranges::find(support, qubit) - support.begin());
  };
  KrausSet result;
  for (std::vector<Action> product : step) {
    const auto made = result.insert(result.end(), set.begin(), set.end());
    for (Action& action : product) {
      std::ranges::for_each(action.targets, renumber);
      for (Control& control : action.controls) renumber(control.qubit);
      std::for_each(made, result.end(), [&](auto& matrix) { multiply_from_left(action, matrix); });
    }
  }
  if (result.size() <= set[0].size()) return result;
  return reduced(result, static_cast<int>(support.size()));
}

void append_channel(const Mixture& mixture, std::vector<GateError>& errors) {
  const std::vector<int> support = support_of(mixture);
  if (support.empty()) return;
  if (support.size() > kMaxChannelQubits) {
    throw InputError("the error acts on " + count_of(support.size(), "qubit") +
                     ", and the limit is " + std::to_string(kMaxChannelQubits));
  }
  const std::size_t size = std::size_t{1} << support.size();
  KrausSet all;
  for (const auto& [probability, steps] : mixture) {
    if (probability < 1e-24) continue;
    KrausSet set{std::vector<Complex>(size * size)};
    for (std::size_t i = 0; i < size; ++i) set[0][i * size + i] = std::sqrt(probability);
    for (const Step* step : steps) set = followed_by(set, *step, support);
    std::ranges::move(set, std::back_inserter(all));
  }
  KrausForm form = sampling_form(all, static_cast<int>(support.size()));
  ChannelSpec spec{form.paulis.empty() ? "kraus" : "pauli_error", support};
  if (form.paulis.empty()) spec.matrices = std::move(form.kraus);
  for (std::size_t i = 0; i < form.paulis.size(); ++i) {
    const auto [x, z] = form.paulis[i];
    if ((x | z) == 0) continue;
    spec.params.push_back(form.weights[i]);
    std::string& letters = spec.paulis.emplace_back();
    for (std::size_t q = 0; q < support.size(); ++q)
      letters += "IXZY"[(x >> q & 1) + 2 * (z >> q & 1)];
  }
  if (!spec.matrices.empty() || !spec.paulis.empty()) errors.push_back(gate_error(std::move(spec)));
}

}  // namespace

void append_channels(Mixture mixture, std::vector<GateError>& errors) {
  while (const std::optional<Mixture> first = take_first(mixture)) append_channel(*first, errors);
  append_channel(mixture, errors);
}

}  // namespace qstride::noise
