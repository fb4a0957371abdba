// Assignments to values, bits and arrays.
#include "circuits/formats/qasm/lowering.h"

namespace qstride::qasm {
namespace {

using enum Syntax;

void write_elements(Storage& storage, const Entity& target, const Operand*& next) {
  if (target.kind != Entity::Kind::kArray) return storage.write(target.place, *next++);
  for (const Entity& element : target.elements) write_elements(storage, element, next);
}

}  // namespace

void Lowering::assign(const Node& statement) {
  if (const auto bit = late_bit(*statement.first)) return assign_bit(*bit, statement);
  Entity scratch;
  const Entity& entity = resolve(*statement.first, scratch);
  if (entity.kind == Entity::Kind::kArray && statement.count == 0) {
    return assign_array(entity, *statement.last);
  }
  const Place target = place_of(*statement.first, entity);
  if (statement.count == 0) return assign(target, *statement.last);
  const Operand change = evaluate(*statement.last, use_for(target.type));
  const Operand value = combine(statement.op, storage_.read(target), change);
  spend(value.low.size());
  storage_.write(target, value);
}

void Lowering::assign(const Place& target, const Node& value) {
  if (value.kind == kMeasure && target.type.kind == Type::Kind::kBit) {
    storage_.measure(qubits_of(*value.first), target);
  } else {
    storage_.write(target, evaluate(value, use_for(target.type)));
  }
}

// Flips the bit if it differs from its new value.
void Lowering::assign_bit(const LateBit& target, const Node& statement) {
  Operand value = evaluate(*statement.last);
  const Operand old = read(target);
  if (statement.count != 0) value = combine(statement.op, old, value);
  const Expression differs = Expression::apply(Operator::kXor, old.low, value.to(old.type).low);
  const Expression number =
      Expression::apply(Operator::kXor, storage_.read(target.number).low,
                        Expression::apply(Operator::kShiftLeft, differs, target.index));
  spend(number.size());
  const Operand bits = Operand{{}, number}.to({Type::Kind::kBit, target.number.type.width});
  storage_.write(target.number, bits);
}

// The source may overlap the target, so all of it is read first.
void Lowering::assign_array(const Entity& target, const Node& value) {
  std::vector<Operand> values;
  gather(target, value, values);
  const Operand* next = values.data();
  write_elements(storage_, target, next);
}

// Appends a value for each element of `shape`.
void Lowering::gather(const Entity& shape, const Node& value, std::vector<Operand>& values) {
  if (shape.kind != Entity::Kind::kArray) {
    const Type type = shape.place.type;
    values.push_back(snapshot(evaluate(value, use_for(type)), type));
  } else if (value.kind == kList) {
    if (value.size() != shape.size()) {
      value.fail("expected " + count_of(shape.size(), "value") + " in braces");
    }
    auto element = shape.elements.begin();
    for (const Node& each : value) gather(*element++, each, values);
  } else {
    Entity scratch;
    located(value, [&] { gather(shape, resolve(value, scratch), values); });
  }
}

void Lowering::gather(const Entity& shape, const Entity& source, std::vector<Operand>& values) {
  const bool is_array = shape.kind == Entity::Kind::kArray;
  if (source.kind != shape.kind || source.elements.size() != shape.elements.size()) {
    throw InputError(is_array ? "expected an array of " + count_of(shape.size(), "element")
                              : "expected an array of fewer dimensions");
  }
  if (!is_array) return values.push_back(snapshot(storage_.read(source.place), shape.place.type));
  for (std::size_t i = 0; i < shape.size(); ++i) {
    gather(shape.elements[i], source.elements[i], values);
  }
}

// The value as it is now, whatever is written later.
Operand Lowering::snapshot(const Operand& value, Type type) {
  spend(kStepsOfAnElement + (type.width > kWordBits ? type.width : 0));
  const Place copied = storage_.add_unset(type);
  storage_.write(copied, value);
  return storage_.read(copied);
}

}  // namespace qstride::qasm
