// Finds the errors that a model gives each op, and keeps track of what it never found.
#pragma once

#include <map>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "circuits/noise/model.h"
#include "circuits/noise/wording.h"

namespace qstride::noise {

class Matcher {
 public:
  explicit Matcher(const NoiseModel& model)
      : model_(model), used_(model.rules().size()), used_readout_(model.readout().size()) {}

  // Each has all its places. `name` is a rule_name(). A gate may match "*", and must have a rule
  // on a device.
  std::span<const GateError> of_gate(std::string_view name, const std::vector<int>& qubits);
  std::span<const GateError> of_other(std::string_view name, const std::vector<int>& qubits);

  // Whether a rule lists exactly these.
  bool lists(std::string_view name, const std::vector<int>& qubits) const;

  // Null if the qubit does not relax.
  std::shared_ptr<const KrausChannel> relaxation(int qubit, const DelayOp& delay);

  // For qubits that are measured together, with the bit of each.
  std::vector<ReadoutErrorOp> readout(std::map<int, int> bits, int variable);

  std::vector<std::string> warnings() const;

 private:
  using Rules = std::vector<std::uint32_t>;

  const Rules* find(std::string_view name, const std::vector<int>& qubits);
  std::span<const GateError> errors_of(std::string_view name, const Rules* rules,
                                       std::size_t width);
  double seconds_of(const DelayOp& delay);
  bool covers_a_device() const;
  ShortList unused_rules(bool is_broad) const;
  ShortList gates_without_noise(bool all) const;

  const NoiseModel& model_;
  std::vector<bool> used_;
  std::vector<bool> used_readout_;
  // The gates without a rule, and the width of each. No qubits: on any.
  std::map<std::pair<std::string, std::vector<int>>, std::size_t> lacking_;
  bool met_open_delay_ = false;
  bool used_dt_ = false;
  std::map<std::pair<const Rules*, std::size_t>, std::vector<GateError>> errors_;  // By width.
  std::map<std::tuple<double, double, double>, std::shared_ptr<const KrausChannel>> relaxations_;
};

}  // namespace qstride::noise
