#include <array>
#include <charconv>
#include <cstddef>
#include <span>
#include <string>
#include <variant>

#include "circuits/formats/json.h"
#include "circuits/formats/json_keys.h"

namespace qstride {
namespace {

using formats::Field;

// Appends ops to a text. The names and Pauli strings of a valid op need no escaping.
class OpWriter {
 public:
  explicit OpWriter(std::string& out) : out_(out) {}

  void operator()(const GateOp& op) {
    const GateSpec spec = op.spec();
    open(spec.gate, spec.qubits);
    field(Field::kParams, spec.params);
    field(Field::kControls, spec.controls);
    field(Field::kControlValues, spec.control_values);
    field(Field::kPauli, spec.pauli);
    field(Field::kEntries, spec.entries);
    std::vector<std::span<const Complex>> rows;
    for (std::span<const Complex> rest = spec.matrix; !rest.empty();) {
      rows.push_back(rest.first(std::size_t{1} << spec.qubits.size()));
      rest = rest.subspan(rows.back().size());
    }
    field(Field::kMatrix, rows);
  }

  void operator()(const MeasureOp& op) {
    open("measure", op.qubits);
    field(Field::kClbits, op.clbits);
  }

  void operator()(const BarrierOp& op) { open("barrier", op.qubits); }

 private:
  void open(const std::string& gate, const std::vector<int>& qubits) {
    out_ += R"({"gate": )";
    write(gate);
    write_key(Field::kQubits);
    write(qubits);
  }

  template <class List>
  void field(Field key, const List& list) {
    if (list.empty()) return;
    write_key(key);
    write(list);
  }

  void write_key(Field key) { out_.append(", \"").append(key_of(key).name).append("\": "); }
  void write(const std::string& text) { out_.append("\"").append(text).append("\""); }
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

  std::string& out_;
};

}  // namespace

std::string to_json(const Circuit& circuit) {
  std::string out =
      "{\n  \"version\": 1,\n  \"num_qubits\": " + std::to_string(circuit.num_qubits());
  if (circuit.num_clbits() > 0)
    out += ",\n  \"num_clbits\": " + std::to_string(circuit.num_clbits());
  out += ",\n  \"ops\": [";
  OpWriter writer(out);
  const char* separator = "\n    ";
  for (const Op& op : circuit.ops()) {
    out += separator;
    std::visit(writer, op);
    out += '}';
    separator = ",\n    ";
  }
  out += "\n  ]\n}\n";
  return out;
}

}  // namespace qstride
