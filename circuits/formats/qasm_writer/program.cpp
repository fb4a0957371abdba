// A statement or a few for each op, below the declarations that they need.
#include <algorithm>
#include <cmath>
#include <variant>

#include "circuits/formats/qasm_writer.h"
#include "circuits/formats/qasm_writer/expressions.h"
#include "circuits/formats/qasm_writer/gates.h"

namespace qstride::formats {
namespace {

class ProgramWriter {
 public:
  explicit ProgramWriter(const Circuit& circuit) : circuit_(circuit), names_(circuit) {}

  std::string write() {
    for (std::size_t i = 0; i < circuit_.ops().size(); ++i) {
      const Op& op = circuit_.ops()[i];
      try {
        std::visit(*this, op);
      } catch (const InputError& error) {
        const auto* channel = std::get_if<ChannelOp>(&op);
        throw OpError(i, channel != nullptr ? channel->channel->type().name : "", error.what());
      }
    }
    return "OPENQASM 3.0;\ninclude \"stdgates.inc\";\n" + gates_.definitions() +
           names_.declarations() + body_;
  }

  void operator()(const GateOp& op) { gates_.write(op, angle_texts(op.spec().params)); }

  void operator()(const SymbolicGateOp& op) {
    std::vector<std::string> angles;
    for (const Expression& angle : op.angles) angles.push_back(qasm_real(angle, names_));
    gates_.write(*op.shape, angles);
  }

  void operator()(const MeasureOp& op) {
    for (std::size_t i = 0; i < op.qubits.size(); ++i) {
      line(names_.bit(op.clbits[i], op.variable) + " = measure " + qubit_list({op.qubits[i]}) +
           ';');
    }
  }

  void operator()(const ResetOp& op) {
    for (const int qubit : op.qubits) line("reset " + qubit_list({qubit}) + ';');
  }

  void operator()(const BarrierOp& op) {
    line("barrier " + (op.qubits.empty() ? "q" : qubit_list(op.qubits)) + ';');
  }

  void operator()(const ChannelOp& /*op*/) const {
    throw InputError("OpenQASM has no channels; write the circuit as JSON");
  }

  void operator()(const ReadoutErrorOp& /*op*/) const {
    throw InputError("OpenQASM has no readout errors; write the circuit as JSON");
  }

  void operator()(const DelayOp& op) {
    const std::string qubits = op.qubits.empty() ? "q" : qubit_list(op.qubits);
    if (!op.duration) return line("delay[durationof({})] " + qubits + ';');
    const bool is_ps = op.unit == DelayOp::Unit::kPs;  // OpenQASM lacks them.
    line("delay[" + to_string(std::abs(*op.duration) / (is_ps ? 1000 : 1)) +
         std::string(is_ps ? "ns" : kTimeUnits.at(static_cast<int>(op.unit))) + "] " + qubits +
         ';');
  }

  void operator()(const AssignOp& op) {
    if (op.clbits.empty()) {
      const Variable& variable = circuit_.variables()[op.variable];
      const Operator cast = variable.type == Variable::Type::kFloat ? Operator::kFloat
                            : variable.type == Variable::Type::kInt ? Operator::kInt
                                                                    : Operator::kUint;
      const Value width = cast == Operator::kFloat ? 0 : variable.width;
      return assign(names_.variable(op.variable), Expression::apply(cast, op.value, width));
    }
    // The value may read the bits that it replaces, so it is worked out first.
    const std::string& word = names_.scratch();
    assign(word, Expression::apply(Operator::kUint, op.value, Value(kWordBits)));
    for (std::size_t i = 0; i < op.clbits.size(); ++i) {
      line(names_.bit(op.clbits[i], op.variable) + " = " + word + '[' + std::to_string(i) + "];");
    }
  }

  void operator()(const FlowOp& op) {
    using enum FlowOp::Kind;
    const std::string word(kFlowNames.at(static_cast<int>(op.kind)));
    if (op.kind == kBreak || op.kind == kContinue) return line(word + ';');
    if (op.kind == kElse || op.kind == kEnd) {
      --depth_;
      line(op.kind == kEnd ? "}" : "} else {");
    } else {
      line(word + " (" + qasm_truth(op.condition, names_) + ") {");
    }
    if (op.kind != kEnd) ++depth_;
  }

 private:
  void assign(const std::string& target, const Expression& value) {
    line(target + " = " + qasm_number(value, names_) + ';');
  }

  void line(const std::string& statement) {
    constexpr std::size_t kDeepestIndent = 20;
    body_.append(2 * std::min(depth_, kDeepestIndent), ' ').append(statement).append("\n");
  }

  const Circuit& circuit_;
  QasmNames names_;
  GateWriter gates_{[this](const std::string& statement) { line(statement); }};
  std::string body_;
  std::size_t depth_ = 0;
};

}  // namespace
}  // namespace qstride::formats

namespace qstride {

std::string to_qasm(const Circuit& circuit) {
  circuit.check_closed();
  return formats::ProgramWriter(circuit).write();
}

}  // namespace qstride
