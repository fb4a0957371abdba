// Gives meaning to the tokens of a native JSON file, as they arrive.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "circuits/circuit.h"
#include "circuits/formats/json_keys.h"
#include "circuits/formats/json_op.h"

namespace qstride::formats {

// All of a circuit but its ops.
struct Header {
  std::optional<int> num_qubits;
  std::optional<int> num_clbits;
  Circuit::Defaults parameters;
  std::vector<Variable> typed_parameters;
  std::vector<Register> registers;
  std::vector<Variable> variables;
  bool complete = false;  // An earlier reading of the same text found it.
};

// Takes only tokens in an order that JSON's grammar allows. Every call may throw InputError.
class JsonBuilder {
 public:
  JsonBuilder(Header header, std::size_t expected_ops)
      : header_(std::move(header)), expected_ops_(expected_ops) {}

  void open_object();
  void close_object();
  void open_list();
  void close_list();
  void key(std::string_view name);
  void number(double value);

  // Where wants_digits(), a number must come as its text, since a double cannot hold every one.
  bool wants_digits() const { return field_ == Field::kEquals || field_ == Field::kValue; }
  void digits(std::string_view text);

  void string(std::string_view value);
  void boolean(bool value);
  void null();

  // "ops[3] (rx): " inside an op, and otherwise empty.
  std::string place() const;

  Header take_header() { return std::move(header_); }

  // Empty if part of the header came only after the ops, which must then be read again.
  std::optional<Circuit> take_circuit() { return std::move(circuit_); }

 private:
  enum class Scope : std::uint8_t { kOutside, kCircuit, kNames, kOp, kCondition };

  bool in_pair() const { return depth_ > key_of(field_).depth; }
  std::vector<Complex>& complex_list() {
    return field_ == Field::kEntries ? op_.spec.entries : op_.spec.matrix;
  }
  JsonCondition& condition() { return outer_ == Field::kIf ? op_.guard : op_.condition; }
  void begin_circuit();
  Header& amend_header();
  int whole(double value) const;
  void set_size(std::optional<int>& size, double value);
  void close_row();
  void close_condition();
  void close_op();
  void require(Field field) const;
  [[noreturn]] void fail(const std::string& cause) const;
  [[noreturn]] void mismatch(std::string_view found) const;

  Header header_;
  Header ignored_;  // Takes what a second reading finds again.
  std::size_t expected_ops_;
  std::optional<Circuit> circuit_;

  Scope scope_ = Scope::kOutside;
  Field field_ = Field::kSchema;  // The latest key.
  Field outer_ = Field::kIf;      // The key whose value is the open condition.
  std::string name_;              // The latest key in "parameters", "registers" or "variables".
  std::set<std::string> names_;   // Its keys so far.
  int depth_ = 0;                 // Lists open within its value.
  std::size_t count_ = 0;         // Numbers so far in its value.
  Fields seen_;                   // Keys of the circuit and of the current op.
  Fields given_;                  // Those of them that are not null.

  std::size_t op_index_ = 0;
  JsonOp op_;
  std::vector<double> pair_;
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
};

}  // namespace qstride::formats
