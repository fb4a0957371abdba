// Gate statements that need no more than stdgates.inc.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "circuits/gate_op.h"

namespace qstride::formats {

class GateWriter {
 public:
  using Sink = std::function<void(const std::string& statement)>;

  explicit GateWriter(Sink sink) : sink_(std::move(sink)) {}

  // `angles` stand in for the op's own.
  void write(const GateOp& op, const std::vector<std::string>& angles);

  // Of the gates that write() has used and stdgates.inc lacks.
  std::string definitions() const;

 private:
  void call(std::string_view name, const std::vector<std::string>& angles,
            const std::vector<int>& targets, std::vector<Control> controls) const;
  void pauli_rotation(const Action& action, const std::string& angle) const;

  Sink sink_;
  std::map<std::string_view, std::string_view> defined_;
};

std::vector<std::string> angle_texts(const std::vector<double>& angles);

// "q[0], q[2]".
std::string qubit_list(const std::vector<int>& qubits);

}  // namespace qstride::formats
