#include "circuits/formats/json_builder.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <sstream>

#include "circuits/classical/expression_text.h"
#include "circuits/rules.h"
#include "gates/spelling.h"

namespace qstride::formats {
namespace {

// The parts of the largest matrix.
constexpr std::size_t kMaxNumbers = std::size_t{2} << (2 * kMaxMatrixQubits);

std::string show(double value) {
  std::ostringstream text;
  text.precision(std::numeric_limits<double>::digits10 + 1);
  text << value;
  return text.str();
}

std::string unknown_key(std::string_view name, std::span<const JsonKey> keys) {
  std::vector<std::string_view> names(keys.size());
  std::ranges::transform(keys, names.begin(), &JsonKey::name);
  return unknown_name("key", name, names);
}

bool holds_names(Field field) {
  return field == Field::kParameters || field == Field::kRegisters || field == Field::kVariables;
}

}  // namespace

void JsonBuilder::open_object() {
  if (scope_ == Scope::kOutside) {
    scope_ = Scope::kCircuit;
  } else if (scope_ == Scope::kCircuit && depth_ == 0 && holds_names(field_)) {
    scope_ = Scope::kNames;
    names_.clear();
  } else if (field_ == Field::kIf || field_ == Field::kCondition) {
    scope_ = Scope::kCondition;
    outer_ = field_;
  } else if (field_ == Field::kOps && depth_ == 1) {
    scope_ = Scope::kOp;
    depth_ = 0;
  } else {
    mismatch("an object");
  }
}

void JsonBuilder::close_object() {
  if (scope_ == Scope::kCondition) return close_condition();
  if (scope_ == Scope::kCircuit) {
    require(Field::kNumQubits);
    require(Field::kOps);
    header_.complete = true;
  } else if (scope_ == Scope::kOp) {
    close_op();
    field_ = Field::kOps;
    depth_ = 1;
  }
  scope_ = Scope::kCircuit;
}

void JsonBuilder::open_list() {
  ++depth_;
  const bool takes_pairs =
      field_ == Field::kMatrix || field_ == Field::kMatrices || field_ == Field::kEntries;
  if (depth_ > key_of(field_).depth + (takes_pairs ? 1 : 0) ||
      (holds_names(field_) && scope_ != Scope::kNames)) {
    mismatch(depth_ > 1 ? "a nested list" : "a list");
  }
  if (field_ == Field::kOps && header_.num_qubits) begin_circuit();
}

void JsonBuilder::begin_circuit() {
  Circuit& circuit = circuit_.emplace(*header_.num_qubits, header_.num_clbits);
  circuit.reserve(expected_ops_);
  for (const auto& [name, value] : header_.parameters) circuit.add_parameter(name, value);
  for (const Variable& each : header_.typed_parameters) circuit.add_typed_parameter(each);
  for (const Register& each : header_.registers) circuit.add_register(each);
  for (const Variable& each : header_.variables) circuit.add_variable(each);
}

Header& JsonBuilder::amend_header() {
  if (header_.complete) return ignored_;
  circuit_.reset();
  return header_;
}

void JsonBuilder::close_list() {
  if (in_pair()) {
    if (pair_.size() != 2) mismatch("a list of " + count_of(pair_.size(), "number"));
    complex_list().emplace_back(pair_[0], pair_[1]);
    pair_.clear();
  } else if (field_ == Field::kMatrix || (field_ == Field::kMatrices && depth_ > 1)) {
    close_row();
  } else if (field_ == Field::kRegisters) {
    if (pair_.size() != 2) mismatch("a list of " + count_of(pair_.size(), "number"));
    amend_header().registers.push_back({name_, whole(pair_[0]), whole(pair_[1])});
    pair_.clear();
  } else if (field_ == Field::kOps && circuit_) {
    try {
      circuit_->check_closed();
    } catch (const OpError& error) {
      fail(error.cause());
    }
  }
  --depth_;
}

// Also called for the list of rows.
void JsonBuilder::close_row() {
  if (depth_ < key_of(field_).depth) {
    if (rows_ != columns_) {
      fail("the matrix must be square, but has " + count_of(rows_, "row") + " of " +
           count_of(columns_, "number"));
    }
    if (field_ == Field::kMatrices) op_.matrices.push_back(std::exchange(op_.spec.matrix, {}));
    rows_ = columns_ = 0;
    return;
  }
  const std::size_t length = op_.spec.matrix.size() - rows_ * columns_;
  if (rows_ > 0 && length != columns_) {
    fail("row " + std::to_string(rows_) + " of the matrix has " + count_of(length, "number") +
         ", but row 0 has " + std::to_string(columns_));
  }
  columns_ = length;
  ++rows_;
}

void JsonBuilder::key(std::string_view name) {
  if (scope_ == Scope::kNames) {
    name_ = name;
    if (!names_.insert(name_).second) fail("the key " + quote(name) + " appears twice; keep one");
    return;
  }
  const auto keys = scope_ == Scope::kOp          ? std::span<const JsonKey>(kOpKeys)
                    : scope_ == Scope::kCondition ? std::span<const JsonKey>(kConditionKeys)
                                                  : kCircuitKeys;
  const auto found = std::ranges::find(keys, name, &JsonKey::name);
  if (found == keys.end()) fail(unknown_key(name, keys));
  field_ = static_cast<Field>(&*found - kJsonKeys.data());
  if (seen_[bit_of(field_)]) fail("the key " + quote(name) + " appears twice; keep one");
  seen_[bit_of(field_)] = given_[bit_of(field_)] = true;
  count_ = 0;
}

void JsonBuilder::number(double value) {
  if (depth_ < key_of(field_).depth) mismatch(show(value));
  if (++count_ > kMaxNumbers) {
    fail(quote(key_of(field_).name) + " holds over " + count_of(kMaxNumbers, "number") +
         ", more than a matrix on " + count_of(kMaxMatrixQubits, "qubit") + ", the largest");
  }
  switch (field_) {
    case Field::kVersion:
      if (value != 1) fail("the format's version is " + show(value) + ", but only 1 is known");
      return;
    case Field::kNumQubits:
      return set_size(header_.num_qubits, value);
    case Field::kNumClbits:
      return set_size(header_.num_clbits, value);
    case Field::kQubits:
      return op_.spec.qubits.push_back(whole(value));
    case Field::kParams:
      return op_.spec.params.push_back(value);
    case Field::kControls:
      return op_.spec.controls.push_back(whole(value));
    case Field::kControlValues:
      return op_.spec.control_values.push_back(whole(value));
    case Field::kClbits:
      return op_.clbits.push_back(whole(value));
    case Field::kIfClbits:
      return condition().clbits.push_back(whole(value));
    case Field::kDuration:
      op_.duration = value;
      return;
    case Field::kSpan:
      if (value < 0) mismatch(show(value));
      op_.span = whole(value);
      return;
    case Field::kRegisters:
      return pair_.push_back(value);
    case Field::kParameters:
      if (scope_ != Scope::kNames) mismatch(show(value));
      amend_header().parameters[name_] = value;
      return;
    case Field::kMatrices:
    case Field::kMatrix:
    case Field::kEntries:
      if (in_pair()) return pair_.push_back(value);
      complex_list().emplace_back(value);
      return;
    default:
      mismatch(show(value));
  }
}

void JsonBuilder::digits(std::string_view text) {
  if (field_ == Field::kValue) return string(text);
  if (text.ends_with(".0")) text.remove_suffix(2);
  if (text.find_first_not_of("0123456789") != std::string_view::npos) mismatch(text.substr(0, 40));
  condition().equals = bits_of_digits(text, 10);
}

void JsonBuilder::string(std::string_view value) {
  if (field_ == Field::kGate) {
    op_.spec.gate = value;
  } else if (field_ == Field::kPauli) {
    op_.spec.pauli = value;
  } else if (field_ == Field::kParams && depth_ == 1) {
    op_.formulas.emplace_back(op_.spec.params.size(), value);
    op_.spec.params.push_back(0);
  } else if (field_ == Field::kIf || field_ == Field::kCondition) {
    outer_ = field_;
    condition().text = value;
  } else if (field_ == Field::kEquals && !value.empty() &&
             value.find_first_not_of("01") == std::string_view::npos) {
    condition().equals = bits_of_digits(value, 2);
  } else if (field_ == Field::kPaulis && depth_ == 1) {
    op_.paulis.emplace_back(value);
  } else if (field_ == Field::kUnit) {
    op_.unit = value;
  } else if (field_ == Field::kLabel) {
    op_.label = value;
  } else if (field_ == Field::kVariable) {
    op_.variable = value;
  } else if (field_ == Field::kValue) {
    op_.value = value;
  } else if (field_ == Field::kVariables && scope_ == Scope::kNames) {
    amend_header().variables.push_back(parse_variable(name_, value));
  } else if (field_ == Field::kParameters && scope_ == Scope::kNames) {
    amend_header().typed_parameters.push_back(parse_variable(name_, value));
  } else if (field_ != Field::kSchema || scope_ == Scope::kOutside) {
    mismatch("the string " + quote(value));
  }
}

void JsonBuilder::boolean(bool value) {
  if (wants_digits()) return digits(value ? "1" : "0");
  if (field_ != Field::kControlValues || depth_ != 1) mismatch(value ? "true" : "false");
  number(value ? 1 : 0);
}

void JsonBuilder::null() {
  if (scope_ == Scope::kNames && field_ == Field::kParameters) {
    amend_header().parameters[name_].reset();
    return;
  }
  if (depth_ != 0 || scope_ == Scope::kOutside || scope_ == Scope::kNames) mismatch("null");
  given_[bit_of(field_)] = false;
}

int JsonBuilder::whole(double value) const {
  if (value != std::trunc(value)) mismatch(show(value));
  if (std::abs(value) > std::numeric_limits<int>::max()) {
    fail(show(value) + " is out of range for " + quote(key_of(field_).name) +
         ": a circuit has at most " + count_of(kMaxCircuitQubits, "qubit") + " and " +
         count_of(kMaxClbits, "classical bit"));
  }
  return static_cast<int>(value);
}

void JsonBuilder::set_size(std::optional<int>& size, double value) {
  if (size == whole(value)) return;
  size = whole(value);
  check_sizes(header_.num_qubits.value_or(1), header_.num_clbits.value_or(0));
  circuit_.reset();
}

void JsonBuilder::close_condition() {
  for (const Field field : {Field::kIfClbits, Field::kEquals}) {
    require(field);
    seen_[bit_of(field)] = given_[bit_of(field)] = false;
  }
  scope_ = Scope::kOp;
  field_ = outer_;
}

void JsonBuilder::close_op() {
  require(Field::kGate);
  try {
    if (circuit_) op_.add_to(*circuit_, given_);
  } catch (const InputError& error) {
    // The fault may be a variable that is declared after the ops. A second reading will tell.
    if (header_.complete || !op_.may_name_variables()) {
      const auto* refused = dynamic_cast<const OpError*>(&error);
      if (refused == nullptr) fail(error.what());
      throw OpError(op_index_, refused->name(), refused->cause());
    }
    circuit_.reset();
  }
  op_.clear();
  seen_ &= (1U << kCircuitKeys.size()) - 1;
  given_ &= seen_;
  ++op_index_;
}

void JsonBuilder::require(Field field) const {
  if (!given_[bit_of(field)]) fail(missing_key(field));
}

std::string JsonBuilder::place() const {
  const bool in_op = scope_ == Scope::kOp || scope_ == Scope::kCondition;
  return in_op ? op_place(op_index_, op_.spec.gate) : "";
}

void JsonBuilder::fail(const std::string& cause) const { throw InputError(place() + cause); }

void JsonBuilder::mismatch(std::string_view found) const {
  const JsonKey& key = key_of(field_);
  const std::string rule = scope_ == Scope::kOutside
                               ? R"(a circuit must be an object with "num_qubits" and "ops")"
                               : quote(key.name) + " must be " + std::string(key.expects);
  fail(rule + ", but found " + std::string(found));
}

}  // namespace qstride::formats
