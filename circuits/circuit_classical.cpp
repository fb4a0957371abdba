// The circuit's registers, variables and parameters, and the expressions over them.
#include <algorithm>
#include <cmath>
#include <utility>

#include "circuits/circuit.h"
#include "circuits/classical/expression_text.h"
#include "circuits/rules.h"
#include "gates/spelling.h"

namespace qstride {
namespace {

using Node = Expression::Node;

[[noreturn]] void refuse_taken(std::string_view name) {
  throw InputError("the name " + quote(name) + " is in use; choose another");
}

void check_parameter_value(std::string_view name, double value) {
  if (std::isfinite(value)) return;
  throw InputError("the parameter " + quote(name) + " is " + to_string(value) +
                   ", but must be finite");
}

// Parameters are doubles, so a larger integer may have been rounded on its way here.
void check_fits(const Variable& type, double value) {
  if (type.type == Variable::Type::kFloat) return;
  constexpr int kExactBits = 53;
  const bool is_signed = type.type == Variable::Type::kInt;
  const int bits = type.width - (is_signed ? 1 : 0);
  const std::int64_t most = (std::int64_t{1} << std::min(bits, kExactBits)) - 1;
  const std::int64_t least = !is_signed ? 0 : bits < kExactBits ? -most - 1 : -most;
  if (value == std::trunc(value) && value >= static_cast<double>(least) &&
      value <= static_cast<double>(most)) {
    return;
  }
  throw InputError("the parameter " + quote(type.name) + " is " + to_string(value) + ", but as " +
                   type_text(type) + " it must be a whole number from " + std::to_string(least) +
                   " to " + std::to_string(most));
}

}  // namespace

Circuit& Circuit::add_register(Register added) {
  check_name(added.name);
  if (register_indices_.contains(added.name)) refuse_taken(added.name);
  const int most = fixed_clbits_ ? num_clbits_ : kMaxClbits;
  if (added.first < 0 || added.width < 1 || added.width > most - added.first) {
    throw InputError("the register " + quote(added.name) + " has " + std::to_string(added.width) +
                     " bits from bit " + std::to_string(added.first) +
                     ", but needs at least 1, and must lie within " +
                     count_of(most, "classical bit"));
  }
  num_clbits_ = std::max(num_clbits_, added.first + added.width);
  register_indices_.emplace(added.name, registers_.size());
  registers_.push_back(std::move(added));
  return *this;
}

int Circuit::add_variable(Variable variable) {
  check_name(variable.name);
  if (find_variable(variable.name) || parameters_.contains(variable.name)) {
    refuse_taken(variable.name);
  }
  if (variable.type == Variable::Type::kFloat) variable.width = kWordBits;
  check_count("the width of " + quote(variable.name), variable.width, 1, kWordBits);
  if (variables_.size() == kMaxVariables) {
    throw InputError("a circuit holds at most " + count_of(kMaxVariables, "variable"));
  }
  const auto index = static_cast<int>(variables_.size());
  variable_indices_.emplace(variable.name, index);
  variables_.push_back(std::move(variable));
  return index;
}

std::optional<int> Circuit::find_variable(std::string_view name) const {
  const auto found = variable_indices_.find(name);
  return found == variable_indices_.end() ? std::nullopt : std::optional(found->second);
}

Expression Circuit::read_variable(int index) const {
  check_indices("variable", static_cast<int>(variables_.size()), {&index, 1});
  return Expression::variable(index, variables_[index]);
}

Circuit& Circuit::add_parameter(const std::string& name, std::optional<double> default_value) {
  check_name(name);
  if (find_variable(name)) refuse_taken(name);
  check_parameter_value(name, default_value.value_or(0));
  parameters_[name] = default_value;
  return *this;
}

Circuit& Circuit::add_typed_parameter(const Variable& like) {
  check_count("the width of " + quote(like.name), like.width, 1, kWordBits);
  add_parameter(like.name);
  parameter_types_[like.name] = like;
  return *this;
}

const Variable* Circuit::parameter_type(std::string_view name) const {
  const auto found = parameter_types_.find(name);
  return found == parameter_types_.end() ? nullptr : &found->second;
}

Parameters Circuit::parameter_values(const Parameters& given) const {
  for (const auto& [name, value] : given) {
    if (!parameters_.contains(name)) {
      if (parameters_.empty()) {
        throw InputError("unknown parameter " + quote(name) + "; the circuit has none");
      }
      std::vector<std::string_view> names;
      for (const auto& known : parameters_) names.emplace_back(known.first);
      throw InputError(unknown_name("parameter", name, names));
    }
    check_parameter_value(name, value);
  }
  Parameters values = given;
  for (const auto& [name, default_value] : parameters_) {
    if (values.contains(name)) continue;
    if (!default_value)
      throw InputError("the parameter " + quote(name) + " has no value; give one");
    values.emplace(name, *default_value);
  }
  for (const auto& [name, type] : parameter_types_) check_fits(type, values.at(name));
  return values;
}

Circuit Circuit::bound(const Parameters& given) const {
  const Parameters values = parameter_values(given);
  Circuit result = *this;
  result.parameters_.clear();
  result.parameter_types_.clear();
  for (std::size_t i = 0; i < ops_.size() && !values.empty(); ++i) {
    Op& op = result.ops_[i];
    std::string_view name;
    const auto bind = [&](Expression& expression) {
      expression = expression.bound(values);
      check_expression(expression);
    };
    try {
      if (auto* assign = std::get_if<AssignOp>(&op)) bind(assign->value);
      if (auto* flow = std::get_if<FlowOp>(&op)) bind(flow->condition);
      auto* symbolic = std::get_if<SymbolicGateOp>(&op);
      if (symbolic == nullptr) continue;
      const Gate& gate = symbolic->shape->gate();
      name = gate.name;
      GateSpec spec = symbolic->shape->spec();
      spec.params.clear();
      for (Expression& angle : symbolic->angles) {
        bind(angle);
        if (angle.constant() != nullptr) spec.params.push_back(angle.constant()->real());
      }
      if (spec.params.size() == symbolic->angles.size()) op = GateOp(gate, spec);
    } catch (const InputError& error) {
      const std::string cause = std::string("with these parameter values, ") + error.what();
      if (origin_of(i) != nullptr) throw InputError(place_of(i).append(": ").append(cause));
      throw OpError(i, name, cause);
    }
  }
  return result;
}

Circuit Circuit::shifted(std::size_t op, std::size_t angle, double by) const {
  Circuit result = *this;
  if (auto* symbolic = std::get_if<SymbolicGateOp>(&result.ops_.at(op))) {
    Expression& sum = symbolic->angles.at(angle);
    sum = Expression::apply(Operator::kAdd, sum, Value(by));
    return result;
  }
  const auto& gate = std::get<GateOp>(ops_[op]);
  GateSpec spec = gate.spec();
  // Every gate repeats after 4 pi, and a large angle would swallow the shift.
  double& sum = spec.params.at(angle);
  sum = 2 * std::atan2(std::sin(sum / 2), std::cos(sum / 2)) + by;
  result.ops_[op] = GateOp(gate.gate(), spec);
  return result;
}

Circuit& Circuit::assign(AssignOp op) {
  add("assign", [&](std::string_view /*name*/) {
    check_bits(op.clbits, op.variable);
    check_expression(op.value);
    if (op.clbits.size() > kWordBits || (op.clbits.empty() && op.variable == kClbits)) {
      throw InputError("takes a variable or 1 to 64 bits, but got " +
                       count_of(op.clbits.size(), "bit"));
    }
    if (!op.clbits.empty() && op.value.is_real()) {
      throw InputError("bits take an integer, but the value is a real number");
    }
    return op;
  });
  note_bits(op.clbits, op.variable);
  note_expression(op.value);
  return *this;
}

void Circuit::check_bits(std::span<const int> bits, int variable) const {
  if (variable == kClbits) {
    return check_indices("classical bit", fixed_clbits_ ? num_clbits_ : kMaxClbits, bits);
  }
  check_indices("variable", static_cast<int>(variables_.size()), {&variable, 1});
  const Variable& target = variables_[variable];
  check_indices("bit", target.type == Variable::Type::kFloat ? 0 : target.width, bits);
}

void Circuit::check_expression(const Expression& expression) const {
  if (const Value* value = expression.constant();
      value != nullptr && !std::isfinite(value->real())) {
    throw InputError("an expression is " + to_string(*value) + ", but must be finite");
  }
  expression.for_each_leaf([&](const Node& leaf) {
    if (leaf.kind == Node::Kind::kParameter) {
      check_name(leaf.parameter);
      if (find_variable(leaf.parameter)) refuse_taken(leaf.parameter);
    } else if (leaf.kind == Node::Kind::kBits) {
      for (const int& clbit : leaf.clbits) check_bits({&clbit, 1}, kClbits);
    } else if (find_variable(leaf.variable.name) != leaf.index ||
               variables_[leaf.index] != leaf.variable) {
      throw InputError("the variable " + quote(leaf.variable.name) + " is not this circuit's");
    }
  });
}

void Circuit::note_bits(std::span<const int> bits, int variable) {
  if (variable == kClbits) num_clbits_ = std::max(num_clbits_, std::ranges::max(bits) + 1);
}

void Circuit::note_expression(const Expression& expression) {
  expression.for_each_leaf([&](const Node& leaf) {
    if (leaf.kind == Node::Kind::kParameter) parameters_.try_emplace(leaf.parameter);
    if (leaf.kind == Node::Kind::kBits) note_bits(leaf.clbits, kClbits);
  });
}

}  // namespace qstride
