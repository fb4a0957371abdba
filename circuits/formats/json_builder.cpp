#include "circuits/formats/json_builder.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <sstream>

#include "circuits/rules.h"
#include "gates/spelling.h"

namespace qstride::formats {
namespace {

// The parts of the largest matrix.
constexpr std::size_t kMaxNumbers = std::size_t{2} << (2 * kMaxMatrixQubits);

constexpr std::size_t bit_of(Field field) { return static_cast<std::size_t>(field); }

std::string show(double value) {
  std::ostringstream text;
  text.precision(std::numeric_limits<double>::digits10 + 1);
  text << value;
  return text.str();
}

std::string unknown_key(std::string_view name, std::span<const JsonKey> keys) {
  if (name == "if")
    return R"(conditions ("if") are not supported; for a quantum one, use "controls")";
  if (name == "matrices")
    return R"(channels ("matrices") are not supported; a unitary takes "matrix")";
  std::vector<std::string_view> names(keys.size());
  std::ranges::transform(keys, names.begin(), &JsonKey::name);
  return unknown_name("key", name, names);
}

std::string symbolic(std::string_view text) {
  return "symbolic parameters and expressions (" + quote(text) +
         ") are not supported; give each angle as a number, in radians";
}

// Keeps the lists' memory for the next op.
template <class... Lists>
void clear(Lists&... lists) {
  (lists.clear(), ...);
}

}  // namespace

void JsonBuilder::open_object() {
  if (scope_ == Scope::kOutside) {
    scope_ = Scope::kCircuit;
  } else if (field_ == Field::kParameters) {
    scope_ = Scope::kParameters;
  } else if (field_ == Field::kOps && depth_ == 1) {
    scope_ = Scope::kOp;
    depth_ = 0;
  } else {
    mismatch("an object");
  }
}

void JsonBuilder::close_object() {
  if (scope_ == Scope::kCircuit) {
    require(Field::kNumQubits);
    require(Field::kOps);
  } else if (scope_ == Scope::kOp) {
    close_op();
    field_ = Field::kOps;
    depth_ = 1;
  }
  scope_ = Scope::kCircuit;
}

void JsonBuilder::open_list() {
  ++depth_;
  const bool takes_pairs = field_ == Field::kMatrix || field_ == Field::kEntries;
  if (depth_ > key_of(field_).depth + (takes_pairs ? 1 : 0)) {
    mismatch(depth_ > 1 ? "a nested list" : "a list");
  }
  if (field_ == Field::kOps && sizes_.num_qubits) {
    circuit_.emplace(*sizes_.num_qubits, sizes_.num_clbits).reserve(expected_ops_);
  }
}

void JsonBuilder::close_list() {
  if (in_pair()) {
    if (pair_.size() != 2) mismatch("a list of " + count_of(pair_.size(), "number"));
    complex_list().emplace_back(pair_[0], pair_[1]);
    pair_.clear();
  } else if (field_ == Field::kMatrix) {
    close_row();
  }
  --depth_;
}

// Also called for the list of rows.
void JsonBuilder::close_row() {
  if (depth_ == 1) {
    if (rows_ != columns_) {
      fail("the matrix must be square, but has " + count_of(rows_, "row") + " of " +
           count_of(columns_, "number"));
    }
    return;
  }
  const std::size_t length = op_.matrix.size() - rows_ * columns_;
  if (rows_ > 0 && length != columns_) {
    fail("row " + std::to_string(rows_) + " of the matrix has " + count_of(length, "number") +
         ", but row 0 has " + std::to_string(columns_));
  }
  columns_ = length;
  ++rows_;
}

void JsonBuilder::key(std::string_view name) {
  if (scope_ == Scope::kParameters) fail(symbolic(name));
  const auto keys = scope_ == Scope::kOp ? std::span<const JsonKey>(kOpKeys) : kCircuitKeys;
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
      return set_size(sizes_.num_qubits, value);
    case Field::kNumClbits:
      return set_size(sizes_.num_clbits, value);
    case Field::kQubits:
      return op_.qubits.push_back(whole(value));
    case Field::kParams:
      return op_.params.push_back(value);
    case Field::kControls:
      return op_.controls.push_back(whole(value));
    case Field::kControlValues:
      return op_.control_values.push_back(whole(value));
    case Field::kClbits:
      return clbits_.push_back(whole(value));
    case Field::kMatrix:
    case Field::kEntries:
      if (in_pair()) return pair_.push_back(value);
      complex_list().emplace_back(value);
      return;
    default:
      mismatch(show(value));
  }
}

void JsonBuilder::string(std::string_view value) {
  if (field_ == Field::kGate) {
    op_.gate = value;
  } else if (field_ == Field::kPauli) {
    op_.pauli = value;
  } else if (field_ == Field::kParams) {
    fail(symbolic(value));
  } else if (field_ != Field::kSchema || scope_ == Scope::kOutside) {
    mismatch("the string " + quote(value));
  }
}

void JsonBuilder::boolean(bool value) {
  if (field_ != Field::kControlValues || depth_ != 1) mismatch(value ? "true" : "false");
  number(value ? 1 : 0);
}

void JsonBuilder::null() {
  if (depth_ != 0 || scope_ == Scope::kOutside) mismatch("null");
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
  check_sizes(sizes_.num_qubits.value_or(1), sizes_.num_clbits.value_or(0));
  circuit_.reset();
}

void JsonBuilder::close_op() {
  require(Field::kGate);
  const std::string name = lower_case(op_.gate);
  if (name == "measure") {
    allow_only({Field::kGate, Field::kQubits, Field::kClbits});
    if (circuit_) circuit_->measure(op_.qubits, clbits_);
  } else if (name == "barrier") {
    allow_only({Field::kGate, Field::kQubits});
    if (circuit_) circuit_->barrier(op_.qubits);
  } else {
    if (circuit_) circuit_->append(op_);
    if (!clbits_.empty()) fail(R"(only "measure" takes "clbits")");
  }
  clear(op_.gate, op_.qubits, op_.params, op_.controls, op_.control_values, op_.pauli, op_.matrix,
        op_.entries, clbits_);
  rows_ = columns_ = 0;
  seen_ &= (1U << kCircuitKeys.size()) - 1;
  given_ &= seen_;
  ++op_index_;
}

void JsonBuilder::require(Field field) const {
  if (given_[bit_of(field)]) return;
  const JsonKey& key = key_of(field);
  fail("the key " + quote(key.name) + " is missing; it must be " + std::string(key.expects));
}

void JsonBuilder::allow_only(std::initializer_list<Field> fields) const {
  auto others = given_;
  for (const Field field : fields) others[bit_of(field)] = false;
  for (std::size_t i = kCircuitKeys.size(); i < others.size(); ++i) {
    if (others[i]) fail("takes no " + quote(kJsonKeys[i].name) + "; remove it");
  }
}

std::string JsonBuilder::place() const {
  return scope_ == Scope::kOp ? op_place(op_index_, op_.gate) : "";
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
