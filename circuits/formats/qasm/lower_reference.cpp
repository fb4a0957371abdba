// Names with their indices, slices and concatenations.
#include <algorithm>
#include <utility>

#include "circuits/formats/qasm/lowering.h"

namespace qstride::qasm {
namespace {

using enum Syntax;
using EntityKind = Entity::Kind;

// A negative index counts from the end.
std::size_t position(const Node& where, std::int64_t index, const Entity& base) {
  const auto size = static_cast<std::int64_t>(base.size());
  if (base.kind == EntityKind::kQubit || size == 0) {
    where.fail(base.kind == EntityKind::kQubit ? "a single qubit takes no index"
                                               : "this has no parts to index");
  }
  if (index < -size || index >= size) {
    const char* noun = base.is_quantum()                 ? "qubit"
                       : base.kind == EntityKind::kArray ? "element"
                                                         : "bit";
    where.fail("the index " + std::to_string(index) + " is out of range for " +
               count_of(size, noun) + ", numbered from 0");
  }
  return index < 0 ? index + size : index;
}

void append_part(Entity& result, const Entity& base, std::size_t index) {
  if (base.is_quantum()) return result.qubits.push_back(base.qubits[index]);
  result.place.bits.push_back(base.place.bit(static_cast<int>(index)));
  result.place.type = {Type::Kind::kBit, static_cast<int>(result.place.bits.size())};
}

}  // namespace

const Entity& Lowering::look_up(const Node& name) const {
  const Entity* entity = scopes_.find(*name.name);
  if (entity == nullptr) name.fail(quote(name.name->text) + " is not declared");
  return *entity;
}

const Entity& Lowering::resolve(const Node& reference, Entity& scratch) {
  const Level level(depth_, reference.text.data());
  spend(1);
  switch (reference.kind) {
    case kName:
      return look_up(reference);
    case kElement:
      return select(look_up(reference), reference, scratch);
    case kIndex:
      return select(resolve(*reference.first, scratch), reference, scratch);
    case kPhysical:
      return scratch = {EntityKind::kQubit, {physical_qubit(reference)}};
    case kConcat:
      return scratch = concatenate(reference);
    default:
      return scratch = {.place = storage_.add_constant(evaluate(reference))};
  }
}

const Entity& Lowering::select(const Entity& base, const Node& reference, Entity& scratch) {
  const Node& index = reference.kind == kElement ? reference : *reference.last;
  const auto at = [&](const Node& each) { return position(each, integer(each), base); };
  std::vector<std::size_t> chosen;
  const bool several = index.kind == kRange || index.kind == kList;
  if (reference.kind == kElement) {
    chosen = {position(index, static_cast<std::int64_t>(index.value.word()), base)};
  } else if (index.kind == kRange) {
    const std::int64_t step = index.second().is_empty() ? 1 : integer(index.second());
    const auto end = [&](const Node& given, bool is_low) {
      return static_cast<std::int64_t>(given.is_empty() ? position(index, is_low ? 0 : -1, base)
                                                        : at(given));
    };
    const std::int64_t start = end(*index.first, step > 0);
    const Range range = range_of(index, start, end(*index.last, step < 0), step);
    for (std::uint64_t i = 0; i < range.count; ++i) chosen.push_back(range[i]);
  } else if (several) {
    for (const Node& each : index) chosen.push_back(at(each));
  } else {
    chosen = {at(index)};
  }
  if (chosen.empty())
    index.fail("this chooses nothing; a range is written [first:last], or [first:step:last]");
  spend(chosen.size());

  if (base.kind == EntityKind::kArray && !several) return base.elements[chosen[0]];
  Entity result{base.is_quantum() && !several ? EntityKind::kQubit : base.kind};
  for (const std::size_t each : chosen) {
    if (base.kind == EntityKind::kArray) {
      result.elements.push_back(copy(base.elements[each]));
    } else {
      append_part(result, base, each);
    }
  }
  return scratch = std::move(result);
}

Entity Lowering::concatenate(const Node& parts) {
  Entity result;
  for (const Node& part : parts) {
    Entity scratch;
    const Entity& entity = resolve(part, scratch);
    const EntityKind kind = entity.is_quantum() ? EntityKind::kRegister : entity.kind;
    if (&part == parts.first) result.kind = kind;
    if (kind != result.kind || entity.size() == 0) {
      part.fail("++ joins qubits to qubits, bits to bits, or arrays to arrays");
    }
    if (kind == EntityKind::kArray) {
      spend(kStepsOfAnElement * entity.size());
      for (const Entity& element : entity.elements) result.elements.push_back(copy(element));
      continue;
    }
    spend(entity.size());
    for (std::size_t i = 0; i < entity.size(); ++i) append_part(result, entity, i);
    if (result.size() > kMaxClbits)
      part.fail("an alias holds at most " + count_of(kMaxClbits, "part"));
  }
  return result;
}

Entity Lowering::copy(const Entity& entity) {
  spend(1 + entity.qubits.size() + entity.place.bits.size());
  Entity result{entity.kind, entity.qubits, entity.place};
  spend(kStepsOfAnElement * entity.elements.size());
  for (const Entity& element : entity.elements) result.elements.push_back(copy(element));
  return result;
}

Lowering::Range Lowering::range_of(const Node& range, std::int64_t start, std::int64_t stop,
                                   std::int64_t step) {
  if (step == 0) range.fail("the step of a range must not be 0");
  const bool is_empty = step > 0 ? stop < start : stop > start;
  return {start, step, is_empty ? 0 : static_cast<std::uint64_t>((stop - start) / step) + 1};
}

int Lowering::physical_qubit(const Node& reference) {
  if (declared_qubits_ > 0) reference.fail("a program cannot both use $0 and declare qubits");
  if (reference.value.word() >= kMaxCircuitQubits) {
    reference.fail("a circuit has at most " + count_of(kMaxCircuitQubits, "qubit"));
  }
  const auto qubit = static_cast<int>(reference.value.word());
  has_physical_qubits_ = true;
  circuit_.widen(qubit + 1);
  return qubit;
}

void Lowering::push_qubits(const Node& reference) {
  if (reference.kind == kPhysical) return qubits_.push_back(physical_qubit(reference));
  if (reference.kind == kElement) {
    const Entity& base = look_up(reference);
    if (base.kind == EntityKind::kRegister && reference.value.word() < base.qubits.size()) {
      return qubits_.push_back(base.qubits[reference.value.word()]);
    }
  }
  Entity scratch;
  const Entity& entity = resolve(reference, scratch);
  if (!entity.is_quantum()) reference.fail("expected a qubit, but found a classical value");
  spend(entity.qubits.size());
  qubits_.insert(qubits_.end(), entity.qubits.begin(), entity.qubits.end());
}

std::vector<int> Lowering::qubits_of(const Node& reference) {
  const auto first = std::ssize(qubits_);
  push_qubits(reference);
  std::vector<int> qubits(qubits_.begin() + first, qubits_.end());
  qubits_.resize(first);
  return qubits;
}

Place Lowering::place_of(const Node& reference) {
  Entity scratch;
  return place_of(reference, resolve(reference, scratch));
}

Place Lowering::place_of(const Node& reference, const Entity& entity) {
  if (entity.kind != EntityKind::kClassical) {
    reference.fail(std::string("expected a classical value, but found ") +
                   (entity.is_quantum() ? "a qubit" : "an array"));
  }
  spend(entity.place.bits.size());
  return entity.place;
}

}  // namespace qstride::qasm
