// Expressions, from their syntax to typed values.
#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "circuits/formats/qasm/lowering.h"

namespace qstride::qasm {
namespace {

using enum Syntax;
using Kind = Type::Kind;

// The built-in functions that the operator table does not have under the same name.
constexpr auto kOtherNames = std::to_array<std::pair<std::string_view, Operator>>({
    {"ln", Operator::kLog},
    {"asin", Operator::kArcsin},
    {"acos", Operator::kArccos},
    {"atan", Operator::kArctan},
    {"mod", Operator::kRemainder},
    {"pow", Operator::kPower},
});

Operator function_named(const Node& call) {
  std::vector<std::string_view> names{"rotl", "rotr", "sizeof", "sign", "conj"};
  for (const auto& [name, op] : kOtherNames) {
    if (name == call.name->text) return op;
    names.push_back(name);
  }
  for (const OperatorInfo& row : operator_table().subspan(static_cast<int>(Operator::kPopcount))) {
    if (row.text == call.name->text) return static_cast<Operator>(&row - operator_table().data());
    names.push_back(row.text);
  }
  call.fail(unknown_name("function", call.name->text, names));
}

void check_arguments(const Node& call, std::size_t wanted) {
  if (call.size() == wanted) return;
  call.fail(quote(call.name->text) + " takes " + count_of(wanted, "argument") + ", but got " +
            std::to_string(call.size()));
}

Operand bit_string(const Node& node) {
  const std::string_view digits = node.text.substr(1, node.text.size() - 2);
  const auto width = std::ssize(digits) - std::ranges::count(digits, '_');
  if (width == 0 || width > kMaxClbits) {
    node.fail("a bit string holds from 1 to " + count_of(kMaxClbits, "bit"));
  }
  return Operand::of_bits(bits_of_digits(digits, 2), {Kind::kBit, static_cast<int>(width)});
}

}  // namespace

Lowering::Use Lowering::use_for(Type target) {
  return target.is_integer() ? Use::kPlain : Use::kReal;
}

Operand Lowering::evaluate(const Node& expression, Use use) {
  if (expression.kind == kNumber) return spend(1), Operand::of(expression.value);
  const Level level(depth_, expression.text.data());
  return located(expression, [&] {
    Operand value = evaluate_node(expression, use);
    spend(value.low.size());
    for (const Expression& word : value.high) spend(word.size());
    return value;
  });
}

Operand Lowering::evaluate_node(const Node& expression, Use use) {
  switch (expression.kind) {
    case kName:
      if (const Entity& named = look_up(expression); named.place.cell != nullptr) {
        return storage_.read(named.place);
      }
      return storage_.read(place_of(expression));
    case kElement:
    case kPhysical:
    case kConcat:
      return storage_.read(place_of(expression));
    case kIndex: {
      const std::optional<LateBit> bit = late_bit(expression);
      return bit ? read(*bit) : storage_.read(place_of(expression));
    }
    case kUnary:
      return operation(expression.op, expression, use);
    case kBinary:
      if (expression.op <= Operator::kAnd) return logical(expression);
      return operation(expression.op, expression, use);
    case kCast: {
      const Type type = type_of(*expression.first);
      return evaluate(*expression.last, type.is_integer() ? Use::kPlain : std::max(use, Use::kReal))
          .to(type);
    }
    case kCall:
      return expression.name->subroutine != nullptr ? call(expression) : function(expression, use);
    case kMeasure:
      return measure(expression);
    case kDuration:
      if (!expression.value.is_real()) return {kDurationType};
      return {expression.text.ends_with("dt") ? kTicksType : kNanosecondsType, expression.value};
    case kBitString:
      spend(expression.text.size() * (1 + expression.text.size() / 1024));
      return bit_string(expression);
    case kWideNumber: {
      spend(expression.text.size() * (1 + expression.text.size() / 1024));
      const auto bits = bits_of_digits(expression.text, static_cast<int>(expression.value.word()));
      return Operand::of_bits(bits, {Kind::kUint, static_cast<int>(bits.size())});
    }
    default:
      expression.fail("expected a single value");
  }
}

// An operator or a function, on the children of `operands`.
Operand Lowering::operation(Operator op, const Node& operands, Use use) {
  if (info_of(op).typing == OperatorInfo::Typing::kIntegers) use = Use::kPlain;
  Operand left = evaluate(*operands.first, use);
  if (operands.first == operands.last) return transform(op, left);
  Operand right = evaluate(*operands.last, use);
  if (operands.first->is_literal && right.type.is_natural())
    left = literal_beside(op, left, right.type);
  if (operands.last->is_literal && left.type.is_natural())
    right = literal_beside(op, right, left.type);
  return combine(op, left, right, use == Use::kAngle || (use == Use::kReal && operands.is_literal));
}

// The right side is evaluated only if the left leaves the result open.
Operand Lowering::logical(const Node& expression) {
  const Operand left = evaluate(*expression.first).to(kBoolType);
  const bool is_and = expression.op == Operator::kAnd;
  if (const Value* known = left.low.constant()) {
    return known->is_true() == is_and ? evaluate(*expression.last).to(kBoolType) : left;
  }
  if (gate_depth_ > 0 || !acts(*expression.last))
    return combine(expression.op, left, evaluate(*expression.last));
  const Place result = storage_.add_unset(kBoolType);
  storage_.write(result, left);
  storage_.spill(result);
  spill_targets(*expression.last);
  const Operand open_result = storage_.read(result);
  circuit_.begin_if(is_and ? open_result.low : transform(Operator::kNot, open_result).low);
  region([&] { return assign(result, *expression.last), Outcome{}; });
  circuit_.end_block();
  return storage_.read(result);
}

std::optional<Lowering::LateBit> Lowering::late_bit(const Node& reference) {
  if (reference.kind != kIndex) return std::nullopt;
  const Node& index = *reference.last;
  if (index.kind == kRange || index.kind == kList || acts(reference)) return std::nullopt;
  const Operand chosen = evaluate(index).as_integer();
  if (chosen.low.constant() != nullptr) return std::nullopt;
  Entity scratch;
  const Entity& base = resolve(*reference.first, scratch);
  if (base.kind != Entity::Kind::kClassical || base.size() == 0 || base.size() > kWordBits) {
    return std::nullopt;
  }
  return LateBit{base.place,
                 Expression::apply(Operator::kInRange, chosen.number(), Value(base.size()))};
}

Operand Lowering::read(const LateBit& bit) {
  const Expression moved =
      Expression::apply(Operator::kShiftRight, storage_.read(bit.number).low, bit.index);
  return {{Kind::kBit, 1}, Operand{{}, moved}.field(0, 1)};
}

Operand Lowering::function(const Node& call, Use use) {
  const std::string_view name = call.name->text;
  if (name == "rotl" || name == "rotr") {
    check_arguments(call, 2);
    const Operand bits = evaluate(*call.first);
    return rotate(bits, name == "rotl" ? integer(*call.last) : -integer(*call.last));
  }
  if (name == "sign" || name == "conj") {
    check_arguments(call, 1);
    Operand number = evaluate(*call.first, use).to(kFloatType);
    if (name == "conj") return number;
    const auto is = [&](Operator op) { return combine(op, number, Operand::of(0)); };
    return combine(Operator::kSubtract, is(Operator::kGreater), is(Operator::kLess)).to(kFloatType);
  }
  if (name == "sizeof") {
    if (call.size() != 2) check_arguments(call, 1);
    Entity scratch;
    const Entity* entity = &resolve(*call.first, scratch);
    for (std::int64_t level = call.size() == 2 ? integer(*call.last) : 0; level != 0; --level) {
      if (entity->elements.empty()) call.last->fail("the array has no such dimension");
      entity = entity->elements.data();
    }
    return Operand::of(entity->size());
  }
  const Operator op = function_named(call);
  check_arguments(call, info_of(op).operands);
  return operation(op, call, use);
}

Operand Lowering::measure(const Node& measurement) {
  const std::vector<int> qubits = qubits_of(*measurement.first);
  if (qubits.empty()) return {};
  const Place result = storage_.add_unset({Kind::kBit, static_cast<int>(qubits.size())});
  storage_.measure(qubits, result);
  return storage_.read(result);
}

double Lowering::exponent(const Node& expression) {
  const Expression value = evaluate(expression, Use::kReal).number();
  if (value.constant() == nullptr || !std::isfinite(value.constant()->real())) {
    expression.fail("the exponent of a gate must be a finite constant");
  }
  return value.constant()->real();
}

std::int64_t Lowering::integer(const Node& expression) {
  return integer(expression, evaluate(expression));
}

// Below 2^62, so that a sum or difference of two cannot overflow.
std::int64_t Lowering::integer(const Node& expression, const Operand& value) {
  const Expression number = located(expression, [&] { return value.number(); });
  const Value* known = number.constant();
  if (known == nullptr) {
    expression.fail("this must be known before the circuit runs, but depends on an input or a bit");
  }
  if (known->real() != std::trunc(known->real()) || std::abs(known->real()) >= 0x1p62) {
    expression.fail("expected an integer below 2^62, but found " + to_string(*known));
  }
  return static_cast<std::int64_t>(compute(Operator::kInt, *known, kWordBits).word());
}

}  // namespace qstride::qasm
