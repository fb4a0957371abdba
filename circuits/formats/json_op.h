// One op of a native JSON file, from its values to the circuit.
#pragma once

#include <bitset>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "circuits/circuit.h"
#include "circuits/formats/json_keys.h"

namespace qstride::formats {

using Fields = std::bitset<kJsonKeys.size()>;

constexpr std::size_t bit_of(Field field) { return static_cast<std::size_t>(field); }

// The message for a required key that is not there.
std::string missing_key(Field field);

// An expression, or else classical bits and their value.
struct JsonCondition {
  std::optional<std::string> text;
  std::vector<int> clbits;
  std::vector<bool> equals;
};

struct JsonOp {
  GateSpec spec;
  std::vector<std::pair<std::size_t, std::string>> formulas;  // Replace these of spec.params.
  std::vector<int> clbits;
  KrausSet matrices;
  std::vector<std::string> paulis;
  double duration = 0;
  std::string unit;
  std::string label;
  int span = 0;
  JsonCondition guard;  // The key "if".
  JsonCondition condition;
  std::optional<std::string> variable;
  std::optional<std::string> value;

  // `given` are the keys that the op has. Throws InputError.
  void add_to(Circuit& circuit, const Fields& given) const;

  bool may_name_variables() const {
    return !formulas.empty() || guard.text || condition.text || variable || value;
  }

  // Keeps the lists' memory for the next op.
  void clear();
};

}  // namespace qstride::formats
