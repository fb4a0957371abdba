// Where a program's classical values live: in the reader while it knows them, and otherwise in the
// circuit's bits and variables. So a program whose results decide nothing becomes a static circuit.
#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "circuits/circuit.h"
#include "circuits/formats/qasm/operand.h"

namespace qstride::qasm {

// Holds a value of up to 64 bits.
struct Cell {
  Type type;
  std::string_view name;  // For its variable, if it is a global.
  int region;             // How many run-time blocks were open when it was made.
  bool read_only = false;
  std::optional<Expression> known{};  // Unless the variable holds the value.
  std::optional<int> variable{};
};

struct Bit {
  Cell* cell;  // Null for a classical bit of the circuit.
  int index;
};

// A whole cell, or else a list of bits.
struct Place {
  Type type{};
  Cell* cell = nullptr;
  std::vector<Bit> bits{};

  Bit bit(int index) const { return cell != nullptr ? Bit{cell, index} : bits[index]; }
};

// Every call may throw InputError.
class Storage {
 public:
  explicit Storage(Circuit& circuit) : circuit_(circuit) {}

  Place add_register(std::string_view name, int width);
  Place add_variable(Type type, std::string_view global_name = {});  // Holds 0.
  Place add_unset(Type type);  // Must be written before it is read.

  // The value must not change for as long as the place is in use.
  Place add_constant(const Operand& value);

  // Places last until a release to a mark that was taken before they were added.
  std::size_t mark() const { return num_cells_; }
  void release(std::size_t mark);

  Operand read(const Place& place);
  void write(const Place& place, const Operand& value);
  void measure(std::span<const int> qubits, const Place& place);

  // Moves a known value into the circuit. Do this before a run-time block that may write the place.
  void spill(const Place& place);

  void enter_region() { ++region_; }
  void leave_region() { --region_; }

 private:
  Place add(Type type, std::string_view name, const std::optional<Expression>& known);
  int variable_of(Cell& cell);
  Expression load(Cell& cell);
  void store(Cell& cell, const Expression& value);
  void spill(Cell& cell);
  void check_writable(const Cell& cell) const;

  Circuit& circuit_;
  std::deque<Cell> cells_;
  std::size_t num_cells_ = 0;
  std::map<std::pair<Variable::Type, int>, std::vector<int>> spare_variables_;
  int region_ = 0;
};

// Whether its value is known only while the circuit runs.
bool reads_storage(const Expression& expression);

}  // namespace qstride::qasm
