// What the names within a sub-circuit stand for: its qubits, symbols and measurement keys.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "circuits/formats/cirq/survey.h"
#include "circuits/formats/cirq/values.h"

namespace qstride::formats::cirq {

// For each full key, the classical bits of each of its measurements.
using Records = std::map<std::string, std::vector<std::vector<int>>>;

class Scope {
 public:
  // That of the whole circuit.
  Scope() = default;

  // That of a CircuitOperation within `outer`, which must outlive it.
  Scope(const Scope& outer, const Json& op);

  // Keys from here on carry this in their path.
  void set_repetition(const std::string& id) { path_ = base_path_ + id + ':'; }

  Qubit qubit(const Json& value) const;
  Symbols symbols() const;

  // The key with its path, as Cirq's results name it.
  std::string full_key(const Json& key) const;

  Expression condition(const Json& condition, const Records& records) const;

 private:
  std::string renamed(std::string key) const;
  const Expression* bound(const std::string& symbol) const;

  // The bits of one measurement of the nearest key, least significant first.
  std::vector<int> bits(const std::string& key, std::int64_t index, const Records& records) const;

  const Scope* outer_ = nullptr;
  std::map<Qubit, Qubit> qubits_;
  std::map<std::string, std::string> keys_;
  std::map<std::string, Expression> values_;
  std::string base_path_;  // Empty, or ends with a colon.
  std::string path_;
};

}  // namespace qstride::formats::cirq
