// Gives meaning to the tokens of a native JSON file, as they arrive.
#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "circuits/circuit.h"
#include "circuits/formats/json_keys.h"

namespace qstride::formats {

struct Sizes {
  std::optional<int> num_qubits;
  std::optional<int> num_clbits;
};

// Takes only tokens in an order that JSON's grammar allows. Every call may throw InputError.
class JsonBuilder {
 public:
  // `sizes` are those that an earlier reading of the same text found.
  JsonBuilder(const Sizes& sizes, std::size_t expected_ops)
      : sizes_(sizes), expected_ops_(expected_ops) {}

  void open_object();
  void close_object();
  void open_list();
  void close_list();
  void key(std::string_view name);
  void number(double value);
  void string(std::string_view value);
  void boolean(bool value);
  void null();

  // "ops[3] (rx): " inside an op, and otherwise empty.
  std::string place() const;

  const Sizes& sizes() const { return sizes_; }

  // Empty if a size came only after the ops, which must then be read again.
  std::optional<Circuit> take_circuit() { return std::move(circuit_); }

 private:
  enum class Scope : std::uint8_t { kOutside, kCircuit, kParameters, kOp };

  bool in_pair() const { return depth_ > key_of(field_).depth; }
  std::vector<Complex>& complex_list() {
    return field_ == Field::kMatrix ? op_.matrix : op_.entries;
  }
  int whole(double value) const;
  void set_size(std::optional<int>& size, double value);
  void close_row();
  void close_op();
  void require(Field field) const;
  void allow_only(std::initializer_list<Field> fields) const;
  [[noreturn]] void fail(const std::string& cause) const;
  [[noreturn]] void mismatch(std::string_view found) const;

  Sizes sizes_;
  std::size_t expected_ops_;
  std::optional<Circuit> circuit_;

  Scope scope_ = Scope::kOutside;
  Field field_ = Field::kSchema;         // The latest key.
  int depth_ = 0;                        // Lists open within its value.
  std::size_t count_ = 0;                // Numbers so far in its value.
  std::bitset<kJsonKeys.size()> seen_;   // Keys of the circuit and of the current op.
  std::bitset<kJsonKeys.size()> given_;  // Those of them that are not null.

  std::size_t op_index_ = 0;
  GateSpec op_;
  std::vector<int> clbits_;
  std::vector<double> pair_;
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
};

}  // namespace qstride::formats
