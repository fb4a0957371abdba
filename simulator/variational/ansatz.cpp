#include "simulator/variational/ansatz.h"

#include <algorithm>
#include <cstring>

#include "simulator/variational/plan.h"

namespace qstride {

std::vector<std::string> parameter_order(const Circuit& circuit) {
  std::vector<std::string> names;
  for (const auto& [name, default_value] : circuit.parameters()) names.push_back(name);
  std::ranges::sort(names, [](const std::string& a, const std::string& b) {
    return strverscmp(a.c_str(), b.c_str()) < 0;
  });
  return names;
}

Ansatz::Ansatz(std::shared_ptr<const Circuit> circuit)
    : circuit_(std::move(circuit)), parameters_(parameter_order(*circuit_)) {
  for (const std::string& name : parameters_) indices_.emplace(name, indices_.size());
  planner_ = std::make_shared<const variational::Planner>(*this);
}

std::size_t Ansatz::index_of(const std::string& name) const {
  // The circuit words the refusal, with the nearest name.
  if (!indices_.contains(name)) circuit_->parameter_values({{name, 0}});
  return indices_.at(name);
}

}  // namespace qstride
