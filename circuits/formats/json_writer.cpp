#include <algorithm>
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
    for (std::size_t index = 0; index < circuit_.ops().size();) {
      labels_before(index);
      index = op_at(index);
    }
    labels_before(circuit_.ops().size());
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
    const ChannelArguments& arguments = op.channel->arguments();
    open(std::string(op.channel->type().name), op.qubits);
    field(Field::kPaulis, arguments.paulis);
    field(Field::kParams, arguments.params);
    std::vector<Rows> matrices;
    matrices.reserve(arguments.matrices.size());
    for (const auto& each : arguments.matrices) matrices.push_back(rows_of(each, op.qubits.size()));
    if (op.channel->type().payload == ChannelType::Payload::kMatrix) {
      return write(matrices[0], Field::kMatrix);
    }
    field(Field::kMatrices, matrices);
  }

  void operator()(const ReadoutErrorOp& op) {
    open("readout_error");
    target(op.variable, op.clbits);
    std::vector<std::span<const double>> rows(op.error->row(0).size());
    for (std::size_t value = 0; value < rows.size(); ++value) rows[value] = op.error->row(value);
    write(rows, Field::kMatrix);
  }

  void operator()(const DelayOp& op) {
    open("delay", op.qubits);
    if (!op.duration) return;
    write(*op.duration, Field::kDuration);
    write(std::string(kTimeUnits.at(static_cast<int>(op.unit))), Field::kUnit);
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
  // Writes the op, with a condition and a label that are its alone. Returns the index of the next.
  std::size_t op_at(std::size_t index) {
    const Expression* guard = guard_of(std::span(circuit_.ops()).subspan(index));
    if (guard != nullptr) {
      const std::size_t other = label_ + (labels_alone(index + 1) ? 1 : 0);
      if (other < labels_.all().size() && labels_.all()[other].end <= index + 2) guard = nullptr;
    }
    if (guard != nullptr) ++index;
    std::visit(*this, circuit_.ops()[index]);
    if (labels_alone(index)) write(labels_.names()[labels_.all()[label_++].name], Field::kLabel);
    if (guard != nullptr) condition(Field::kIf, *guard);
    out_ += '}';
    return index + (guard != nullptr ? 2 : 1);
  }

  // Whether the next label is that of this gate alone, on its own qubits.
  bool labels_alone(std::size_t index) const {
    if (label_ == labels_.all().size()) return false;
    const Labels::Label& label = labels_.all()[label_];
    const GateOp* gate = gate_of(circuit_.ops()[index]);
    return gate != nullptr && label.first == index && label.end == index + 1 &&
           std::ranges::equal(labels_.qubits(label_), controls_and_qubits(gate->spec()));
  }

  void labels_before(std::size_t index) {
    for (; label_ < labels_.all().size() && labels_.all()[label_].end == index; ++label_) {
      const Labels::Label& label = labels_.all()[label_];
      open("label");
      write(labels_.qubits(label_), Field::kQubits);
      write(labels_.names()[label.name], Field::kLabel);
      write(static_cast<int>(label.end - label.first), Field::kSpan);
      out_ += '}';
    }
  }

  void open(const std::string& gate) {
    out_ += std::exchange(separator_, ",\n    ");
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
  const Labels& labels_ = circuit_.labels();
  std::size_t label_ = 0;  // The next to write.
  const char* separator_ = "\n    ";
  std::string out_;
};

}  // namespace

std::string to_json(const Circuit& circuit) {
  circuit.check_closed();
  return Writer(circuit).text();
}

}  // namespace qstride
