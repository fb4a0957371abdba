// What must be known of a Cirq file before its first op is added: its qubits and its full size.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <tuple>

#include "circuits/formats/json_tree.h"

namespace qstride::formats::cirq {

inline constexpr std::int64_t kMaxExpandedValues = 100'000'000;

// Ordered as Cirq sorts qubits.
struct Qubit {
  char kind = 0;
  std::string name{};
  std::int64_t row = 0;
  std::int64_t column = 0;

  bool operator<(const Qubit& other) const {
    return std::tie(kind, name, row, column) <
           std::tie(other.kind, other.name, other.row, other.column);
  }
};

Qubit qubit_of(const Json& value);

// The "qubit_map" of a CircuitOperation.
std::map<Qubit, Qubit> qubit_map_of(const Json& op);

// Negative for the inverse.
std::int64_t repetitions_of(const Json& op);

class Survey {
 public:
  explicit Survey(const Json& root);

  const Json& circuit() const { return *circuit_; }
  const std::set<Qubit>& qubits() const { return extents_.at(circuit_).qubits; }

  // A file writes each sub-circuit once, and refers to it by a key after that.
  const Json& resolve(const Json& circuit) const;

 private:
  struct Extent {
    std::set<Qubit> qubits;
    std::int64_t values = 0;  // JSON values, with every repetition written out.
  };

  void index(const Json& value);
  const Extent& extent_of(const Json& circuit, int depth);
  void measure(const Json& value, Extent& extent, int depth);

  const Json* circuit_;
  std::map<double, const Json*> shared_;
  std::map<const Json*, Extent> extents_;
  std::size_t mapped_qubits_ = 0;
};

}  // namespace qstride::formats::cirq
