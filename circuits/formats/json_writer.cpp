#include <array>
#include <charconv>
#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <variant>

#include "circuits/classical/expression_text.h"
#include "circuits/formats/json.h"
#include "circuits/formats/json_keys.h"

namespace qstride {
namespace {

using formats::Field;

using Rows = std::vector<std::span<const Complex>>;

Rows rows_of(std::span<const Complex> matrix, std::size_t qubits) {
  Rows rows;
  for (; !matrix.empty(); matrix = matrix.subspan(rows.back().size())) {
    rows.push_back(matrix.first(std::size_t{1} << qubits));
  }
  return rows;
}

// The condition of a block that starts `ops` and holds one plain op, which can carry it as "if".
const Expression* guard_of(std::span<const Op> ops) {
  const auto is = [&](std::size_t i, FlowOp::Kind kind) {
    const auto* flow = std::get_if<FlowOp>(&ops[i]);
    return flow != nullptr && flow->kind == kind;
  };
  const bool guards = ops.size() >= 3 && is(0, FlowOp::Kind::kIf) && is(2, FlowOp::Kind::kEnd) &&
                      !std::holds_alternative<FlowOp>(ops[1]);
  return guards ? &std::get<FlowOp>(ops[0]).condition : nullptr;
}

class Writer {
 public:
  explicit Writer(const Circuit& circuit) : circuit_(circuit) {}

  std::string text() {
    out_ = "{\n  \"version\": 1";
    write(circuit_.num_qubits(), Field::kNumQubits);
    if (circuit_.num_clbits() > 0) write(circuit_.num_clbits(), Field::kNumClbits);
    names(Field::kParameters, circuit_.parameters(),
          [](const auto& each) { return std::pair(each.first, each); });
    names(Field::kRegisters, circuit_.registers(), [](const Register& each) {
      return std::pair(each.name, std::array{each.first, each.width});
    });
    names(Field::kVariables, circuit_.variables(),
          [](const Variable& each) { return std::pair(each.name, type_text(each)); });
    write_key(Field::kOps);
    out_ += '[';
    const char* separator = "\n    ";
    for (std::span<const Op> rest = circuit_.ops(); !rest.empty(); separator = ",\n    ") {
      const Expression* guard = guard_of(rest);
      out_ += separator;
      std::visit(*this, rest[guard != nullptr ? 1 : 0]);
      if (guard != nullptr) condition(Field::kIf, *guard);
      out_ += '}';
      rest = rest.subspan(guard != nullptr ? 3 : 1);
    }
    out_ += "\n  ]\n}\n";
    return std::move(out_);
  }

  void operator()(const GateOp& op) {
    const GateSpec spec = op.spec();
    gate(spec, spec.params);
  }

  void operator()(const SymbolicGateOp& op) { gate(op.shape->spec(), op.angles); }
  void operator()(const ResetOp& op) { open("reset", op.qubits); }
  void operator()(const BarrierOp& op) { open("barrier", op.qubits); }

  void operator()(const MeasureOp& op) {
    open("measure", op.qubits);
    target(op.variable, op.clbits);
  }

  void operator()(const ChannelOp& op) {
    const ChannelSpec& spec = *op.spec;
    open(spec.gate, spec.qubits);
    field(Field::kParams, spec.params);
    std::vector<Rows> matrices;
    matrices.reserve(spec.matrices.size());
    for (const auto& each : spec.matrices) matrices.push_back(rows_of(each, spec.qubits.size()));
    field(Field::kMatrices, matrices);
  }

  void operator()(const AssignOp& op) {
    open("assign");
    target(op.variable, op.clbits);
    write(to_string(op.value), Field::kValue);
  }

  void operator()(const FlowOp& op) {
    open(std::string(kFlowNames.at(static_cast<int>(op.kind))));
    if (op.kind == FlowOp::Kind::kIf || op.kind == FlowOp::Kind::kWhile) {
      condition(Field::kCondition, op.condition);
    }
  }

 private:
  void open(const std::string& gate) {
    out_ += R"({"gate": )";
    write(gate);
  }

  void open(const std::string& gate, const std::vector<int>& qubits) {
    open(gate);
    write(qubits, Field::kQubits);
  }

  template <class Angles>
  void gate(const GateSpec& spec, const Angles& angles) {
    open(spec.gate, spec.qubits);
    field(Field::kParams, angles);
    field(Field::kControls, spec.controls);
    field(Field::kControlValues, spec.control_values);
    field(Field::kPauli, spec.pauli);
    field(Field::kEntries, spec.entries);
    field(Field::kMatrix, rows_of(spec.matrix, spec.qubits.size()));
  }

  void target(int variable, const std::vector<int>& clbits) {
    if (variable != kClbits) write(circuit_.variables()[variable].name, Field::kVariable);
    field(Field::kClbits, clbits);
  }

  void condition(Field key, const Expression& test) {
    const Expression::Node* node = test.node();
    const bool compares = node != nullptr && node->op == Operator::kEqual &&
                          node->a.node() != nullptr && node->b.constant() != nullptr;
    const std::size_t width = compares ? node->a.node()->clbits.size() : 0;
    if (width == 0 || compute(Operator::kUint, node->b.is_real() ? 0 : *node->b.constant(),
                              width) != *node->b.constant()) {
      return write(to_string(test), key);
    }
    write_key(key);
    out_ += R"({"clbits": )";
    write(node->a.node()->clbits);
    write_key(Field::kEquals);
    out_.append(to_string(node->b)).append("}");
  }

  // An object with a key and a value for each item.
  template <class List, class Entry>
  void names(Field key, const List& list, const Entry& entry) {
    if (list.empty()) return;
    write_key(key);
    const char* separator = "{";
    for (const auto& item : list) {
      const auto [name, value] = entry(item);
      out_ += std::exchange(separator, ", ");
      write(name);
      out_ += ": ";
      write(value);
    }
    out_ += '}';
  }

  template <class List>
  void field(Field key, const List& list) {
    if (!list.empty()) write(list, key);
  }

  template <class Item>
  void write(const Item& item, Field key) {
    write_key(key);
    write(item);
  }

  void write_key(Field key) {
    out_.append(key < Field::kGate ? ",\n  \"" : ", \"").append(key_of(key).name).append("\": ");
  }

  // No name in a circuit holds a control character.
  void write(const std::string& text) {
    out_ += '"';
    for (const char c : text) {
      if (c == '"' || c == '\\') out_ += '\\';
      out_ += c;
    }
    out_ += '"';
  }

  void write(const Expression& angle) {
    if (angle.constant() != nullptr) return write(angle.constant()->real());
    write(to_string(angle));
  }

  void write(const Circuit::Defaults::value_type& parameter) {
    if (parameter.second) return write(*parameter.second);
    if (const Variable* type = circuit_.parameter_type(parameter.first)) {
      return write(type_text(*type));
    }
    out_ += "null";
  }

  void write(int value) { out_ += std::to_string(value); }
  void write(Complex value) { write(std::array{value.real(), value.imag()}); }

  // The shortest digits that read back as the same double. "-0" would be read as the integer 0.
  void write(double value) {
    std::array<char, 32> digits{};
    const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr;
    const std::string_view text(digits.data(), end - digits.data());
    out_ += text == "-0" ? "-0.0" : text;
  }

  template <class List>
  void write(const List& list) {
    out_ += '[';
    for (std::size_t i = 0; i < list.size(); ++i) {
      if (i > 0) out_ += ", ";
      write(list[i]);
    }
    out_ += ']';
  }

  const Circuit& circuit_;
  std::string out_;
};

}  // namespace

std::string to_json(const Circuit& circuit) {
  circuit.check_closed();
  return Writer(circuit).text();
}

}  // namespace qstride
