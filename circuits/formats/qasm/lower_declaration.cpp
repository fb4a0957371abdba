// Declarations, and the calls of subroutines, which declare their arguments.
#include <algorithm>
#include <numeric>
#include <utility>

#include "circuits/formats/qasm/lowering.h"

namespace qstride::qasm {
namespace {

using enum Syntax;
using Kind = Type::Kind;

constexpr int kMaxArraySize = 1 << 20;

}  // namespace

int Lowering::size_of(const Node& size, int least, int most) {
  const std::int64_t value = integer(size);
  if (value < least || value > most) {
    size.fail("the size is " + std::to_string(value) + ", but must be from " +
              std::to_string(least) + " to " + std::to_string(most));
  }
  return static_cast<int>(value);
}

Type Lowering::type_of(const Node& type) {
  const Node& size = *type.first;
  const auto width = [&] { return size.is_empty() ? kWordBits : size_of(size, 1, kWordBits); };
  switch (type.word) {
    case Word::kBit: {
      const int bits = size.is_empty() ? 1 : size_of(size, scopes_.is_global() ? 0 : 1, kMaxClbits);
      spend(bits);
      return {Kind::kBit, bits};
    }
    case Word::kBool:
      return kBoolType;
    case Word::kInt:
      return {Kind::kInt, width()};
    case Word::kUint: {
      const int bits = size.is_empty() ? kWordBits : size_of(size, 1, kMaxClbits);
      spend(bits > kWordBits ? bits : 0);
      return {Kind::kUint, bits};
    }
    case Word::kAngle:
      return size.is_empty() ? kFloatType : Type{Kind::kAngle, width()};
    case Word::kFloat:
      return kFloatType;
    case Word::kDuration:
      return kDurationType;
    default:
      type.fail("expected the type of a single classical value, but found " + quote(type.text));
  }
}

void Lowering::declare(const Node& declaration) {
  Name& name = *declaration.name;
  if (declaration.kind == kLet) return alias(declaration);
  scopes_.check_free(name);
  const Node& written = *declaration.first;
  const Node& value = *declaration.last;
  if (written.word == Word::kQubit) return scopes_.bind(name, new_qubits(declaration));
  if (declaration.word == Word::kInput) return scopes_.bind(name, new_input(declaration));
  if (written.word == Word::kArray) {
    if (written.first == written.last) written.fail("an array needs a size");
    double elements = 1;
    for (const Node* size = &written.second(); size != nullptr; size = size->next) {
      elements *= size_of(*size, 1, kMaxArraySize);
    }
    foresee(elements * kStepsOfAnElement);
    Entity array = new_array(type_of(*written.first), written.second());
    const std::size_t temporaries = storage_.mark();
    if (!value.is_empty()) assign_array(array, value);
    storage_.release(temporaries);
    return scopes_.bind(name, std::move(array));
  }
  const Type type = type_of(written);
  if (declaration.word == Word::kConst) {
    const Operand fixed = evaluate(value, use_for(type)).to(type);
    if (reads_storage(fixed.low) || std::ranges::any_of(fixed.high, reads_storage)) {
      value.fail("a constant cannot depend on bits or measurements");
    }
    return scopes_.bind(name, {.place = storage_.add_constant(fixed)});
  }
  const bool global = scopes_.is_global();
  const bool counted = global && type.kind == Kind::kBit;
  Place place = counted ? storage_.add_register(name.text, type.width)
                        : storage_.add_variable(type, global ? name.text : "");
  const bool is_zero =
      (value.kind == kNumber && !value.value.is_true()) ||
      (value.kind == kBitString && value.text.find_first_not_of("0\"") == value.text.npos);
  if (!value.is_empty() && !is_zero) assign(place, value);
  scopes_.bind(name, {.place = std::move(place)});
}

// A global alias of consecutive counted bits names them as a register.
void Lowering::alias(const Node& declaration) {
  Entity scratch;
  scopes_.bind(*declaration.name, copy(resolve(*declaration.first, scratch)));
  const std::vector<Bit>& bits = declaration.name->binding->entity.place.bits;
  if (!scopes_.is_global() || bits.empty()) return;
  int next = bits[0].index;
  for (const Bit& bit : bits) {
    if (bit.cell != nullptr || bit.index != next++) return;
  }
  circuit_.add_register(
      {std::string(declaration.name->text), bits[0].index, static_cast<int>(bits.size())});
}

Entity Lowering::new_qubits(const Node& declaration) {
  if (!scopes_.is_global()) declaration.fail("qubits must be declared outside all blocks");
  if (has_physical_qubits_) declaration.fail("a program cannot both use $0 and declare qubits");
  if (!declaration.last->is_empty()) declaration.last->fail("a qubit takes no first value");
  const Node& size = *declaration.first->first;
  std::vector<int> qubits(size.is_empty() ? 1 : size_of(size, 0, kMaxCircuitQubits));
  std::iota(qubits.begin(), qubits.end(), declared_qubits_);
  circuit_.widen(declared_qubits_ += static_cast<int>(qubits.size()));
  return {size.is_empty() ? Entity::Kind::kQubit : Entity::Kind::kRegister, std::move(qubits)};
}

Entity Lowering::new_input(const Node& declaration) {
  if (!scopes_.is_global()) declaration.fail("an input must be declared outside all blocks");
  if (declaration.first->word == Word::kArray) {
    declaration.first->fail(R"("input array" is not supported; declare an input for each element)");
  }
  const Type type = type_of(*declaration.first);
  if (type == kDurationType) return {.place = storage_.add_constant({type})};
  const std::string name(declaration.name->text);
  if (type.is_integer()) {
    const auto sign = type.is_natural() ? Variable::Type::kUint : Variable::Type::kInt;
    circuit_.add_typed_parameter({name, sign, std::min(type.width, kWordBits)});
  } else {
    circuit_.add_parameter(name);
  }
  const Operand given{kFloatType, Expression::parameter(name)};
  return {.place = storage_.add_constant(type.kind == Kind::kAngle ? given : given.to(type))};
}

Entity Lowering::new_array(Type element, const Node& size) {
  const Level level(depth_, size.text.data());
  const std::size_t count = size_of(size, 1, kMaxArraySize);
  spend(count * (kStepsOfAnElement + (element.width > kWordBits ? element.width : 0)));
  Entity array{Entity::Kind::kArray};
  for (std::size_t i = 0; i < count; ++i) {
    array.elements.push_back(size.next != nullptr
                                 ? new_array(element, *size.next)
                                 : Entity{.place = storage_.add_variable(element)});
  }
  return array;
}

// Qubits and arrays are passed by reference, and all else by value.
Entity Lowering::argument(const Node& type, const Node& value) {
  if (type.word != Word::kQubit && type.word != Word::kArray) {
    const Scopes::Mark outer = scopes_.open(true);
    const Type wanted = type_of(type);
    scopes_.close(outer);
    Entity copied{.place = storage_.add_variable(wanted)};
    assign(copied.place, value);
    return copied;
  }
  if (type.word == Word::kArray) {
    Entity scratch;
    const Entity& array = resolve(value, scratch);
    if (array.kind != Entity::Kind::kArray) value.fail("expected an array");
    return copy(array);
  }
  const Scopes::Mark outer = scopes_.open(true);
  const bool single = type.first->is_empty();
  const std::size_t wanted = single ? 1 : size_of(*type.first, 0, kMaxCircuitQubits);
  scopes_.close(outer);
  std::vector<int> qubits = qubits_of(value);
  if (qubits.size() != wanted) {
    value.fail("expected " + count_of(wanted, "qubit") + ", but got " +
               std::to_string(qubits.size()));
  }
  return {single ? Entity::Kind::kQubit : Entity::Kind::kRegister, std::move(qubits)};
}

Operand Lowering::call(const Node& call) {
  const Node& definition = *call.name->subroutine;
  const Node& formals = *definition.first;
  if (gate_depth_ > 0) call.fail("a gate cannot call a subroutine");
  if (call.size() != formals.size()) {
    call.fail(quote(call.name->text) + " takes " + count_of(formals.size(), "argument") +
              ", but got " + std::to_string(call.size()));
  }
  std::vector<Entity> arguments;
  for (const Node *formal = formals.first, *value = call.first; value != nullptr;
       formal = formal->next, value = value->next) {
    arguments.push_back(located(*value, [&] { return argument(*formal->first, *value); }));
  }

  const Scopes::Mark outer = scopes_.open(true);
  Call frame;
  if (!definition.second().is_empty())
    frame.result = storage_.add_unset(type_of(definition.second()));
  auto next = arguments.begin();
  for (const Node& formal : formals) scopes_.bind(*formal.name, std::move(*next++));
  Call* const outer_call = std::exchange(call_, &frame);
  const Loop outer_loop = std::exchange(loop_, Loop::kNone);
  Outcome outcome = execute(*definition.last);
  clear_exit(outcome, Outcome::kReturn);
  loop_ = outer_loop;
  call_ = outer_call;
  scopes_.close(outer);

  if (call.kind == kGateCall) return {};
  if (!frame.result || !frame.has_returned) call.fail(quote(call.name->text) + " returns no value");
  return storage_.read(*frame.result);
}

}  // namespace qstride::qasm
