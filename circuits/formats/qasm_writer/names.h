// The identifiers of a circuit's registers, variables and parameters, and their declarations.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "circuits/circuit.h"

namespace qstride::formats {

class QasmNames {
 public:
  explicit QasmNames(const Circuit& circuit);

  const std::string& declarations() const { return declarations_; }

  // Declares a further uint[64], on the first call.
  const std::string& scratch();

  // A parameter with a default value is that value, since OpenQASM's inputs have none.
  const std::string& parameter(const std::string& name) const { return parameters_.at(name); }
  const std::string& variable(int index) const { return variables_[index]; }

  std::string bit(int bit, int variable = kClbits) const;

  // As one bit array, or empty if they lie in several registers or repeat.
  std::string bits(const std::vector<int>& clbits) const;

 private:
  std::string identifier(std::string_view wish);
  void declare_bits(std::string_view wish, int end);

  std::string declarations_;
  std::set<std::string> taken_;
  std::map<std::string, std::string> parameters_;
  std::vector<std::string> variables_;
  std::vector<Register> registers_;
  std::vector<std::size_t> owners_;  // The register of each classical bit.
  std::string scratch_;
};

}  // namespace qstride::formats
