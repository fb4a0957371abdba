// A circuit that is run many times with different parameter values, and the plans that it keeps.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "circuits/circuit.h"

namespace qstride {

namespace variational {
class Planner;
}

// The circuit's parameters by name, with numbers in names taken by value: t2 comes before t10.
std::vector<std::string> parameter_order(const Circuit& circuit);

// Its circuit never changes, so its plans stay valid. Many threads may share one.
class Ansatz {
 public:
  explicit Ansatz(Circuit circuit) : Ansatz(std::make_shared<const Circuit>(std::move(circuit))) {}
  explicit Ansatz(std::shared_ptr<const Circuit> circuit);

  const Circuit& circuit() const { return *circuit_; }

  // As parameter_order() gives them.
  const std::vector<std::string>& parameters() const { return parameters_; }

  // The place of a name among those. Throws InputError if it is unknown.
  std::size_t index_of(const std::string& name) const;

  const variational::Planner& planner() const { return *planner_; }

 private:
  std::shared_ptr<const Circuit> circuit_;
  std::vector<std::string> parameters_;
  std::unordered_map<std::string, std::size_t> indices_;
  std::shared_ptr<const variational::Planner> planner_;
};

}  // namespace qstride
