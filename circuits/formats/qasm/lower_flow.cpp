// Blocks, branches and exits. A branch whose condition is known leaves no trace in the circuit.
#include <set>

#include "circuits/formats/qasm/lowering.h"

namespace qstride::qasm {

using enum Syntax;

Outcome Lowering::scoped(const Node& statement) {
  const Scopes::Mark outer = scopes_.open();
  const Outcome outcome = execute(statement);
  scopes_.close(outer);
  return outcome;
}

Outcome Lowering::block(const Node& block) {
  const Scopes::Mark outer = scopes_.open();
  const Node* next = block.first;
  const Body up_to_an_exit = [&] {
    Outcome part;
    for (; next != nullptr && part.exit == Outcome::kNone && part.possible == 0;
         next = next->next) {
      part = execute(*next);
    }
    if (part.exit != Outcome::kNone) next = nullptr;
    return part;
  };
  Outcome outcome = up_to_an_exit();
  for (const Node* rest = next; rest != nullptr; rest = rest->next) spill_targets(*rest);
  while (next != nullptr) outcome.possible |= guarded(up_to_an_exit).possible;
  scopes_.close(outer);
  return outcome;
}

Outcome Lowering::branch(const Node& statement) {
  const Expression condition = evaluate(*statement.first).truth();
  const Node& otherwise = *statement.last;
  if (const Value* known = condition.constant()) {
    return scoped(known->is_true() ? statement.second() : otherwise);
  }
  spill_targets(statement.second());
  spill_targets(otherwise);
  circuit_.begin_if(condition);
  Outcome outcome = region([&] { return scoped(statement.second()); });
  if (!otherwise.is_empty()) {
    circuit_.begin_else();
    outcome.possible |= region([&] { return scoped(otherwise); }).possible;
  }
  circuit_.end_block();
  return outcome;
}

Outcome Lowering::cases(const Node& statement) {
  const Operand value = evaluate(*statement.first).as_integer();
  if (!value.type.is_integer()) statement.first->fail(R"("switch" takes an integer)");
  std::set<std::int64_t> seen;
  std::vector<std::pair<Expression, const Node*>> arms;
  for (const Node* labels = statement.first->next; labels != nullptr; labels = labels->next->next) {
    std::vector<Expression> matches;
    for (const Node& label : *labels) {
      const std::int64_t number = integer(label);
      if (!seen.insert(number).second) label.fail("this case appears twice");
      matches.push_back(combine(Operator::kEqual, value, Operand::of(number)).low);
      spend(matches.back().size());
    }
    arms.emplace_back(matches.empty() ? Value(true) : Expression::join(Operator::kOr, matches),
                      labels->next);
  }
  std::erase_if(arms, [](const auto& arm) {
    return arm.first.constant() && !arm.first.constant()->is_true();
  });
  if (arms.empty()) return {};
  if (arms[0].first.constant() != nullptr) return execute(*arms[0].second);

  Outcome outcome;
  int open_blocks = 0;
  for (const auto& arm : arms) spill_targets(*arm.second);
  for (const auto& arm : arms) {
    if (open_blocks > 0) circuit_.begin_else();
    if (arm.first.constant() == nullptr) {
      circuit_.begin_if(arm.first);
      ++open_blocks;
    }
    outcome.possible |= region([&] { return execute(*arm.second); }).possible;
  }
  while (open_blocks-- > 0) circuit_.end_block();
  return outcome;
}

Outcome Lowering::exit(const Node& statement) {
  if (statement.word == Word::kEnd) {
    if (call_ != nullptr) statement.fail(R"("end" is not supported in a subroutine)");
    return {Outcome::kEnd};
  }
  if (statement.word != Word::kReturn) {
    if (loop_ == Loop::kNone) statement.fail(quote(statement.text) + " stands outside any loop");
    return {statement.word == Word::kBreak ? Outcome::kBreak : Outcome::kContinue};
  }
  if (call_ == nullptr) statement.fail(R"("return" stands outside any subroutine)");
  if (call_->result.has_value() == statement.first->is_empty()) {
    statement.fail(R"("return" takes a value if, and only if, the subroutine declares one)");
  }
  if (call_->result) assign(*call_->result, *statement.first);
  call_->has_returned = true;
  return {Outcome::kReturn};
}

// Lowers statements that only some runs reach, so an exit among them is no longer certain.
Outcome Lowering::region(const Body& body) {
  storage_.enter_region();
  Outcome outcome = body();
  if (outcome.exit == Outcome::kEnd) {
    throw InputError(R"("end" under a condition that is decided at run time is not supported)");
  }
  if (outcome.exit != Outcome::kNone && outcome.exit != Outcome::kReturn &&
      loop_ == Loop::kRunTime) {
    circuit_.flow(outcome.exit == Outcome::kBreak ? FlowOp::Kind::kBreak : FlowOp::Kind::kContinue);
  } else if (outcome.exit != Outcome::kNone) {
    set_exit(outcome.exit);
    outcome.possible |= outcome.exit;
  }
  storage_.leave_region();
  return {Outcome::kNone, outcome.possible};
}

Outcome Lowering::guarded(const Body& body) {
  circuit_.begin_if(exit_is(Outcome::kNone));
  const Outcome outcome = region(body);
  circuit_.end_block();
  return outcome;
}

Expression Lowering::exit_is(Outcome::Exit exit) {
  return combine(Operator::kEqual, storage_.read(exit_), Operand::of(static_cast<int>(exit))).low;
}

void Lowering::set_exit(Outcome::Exit exit) {
  storage_.write(exit_, Operand::of(static_cast<int>(exit)));
  storage_.spill(exit_);
}

void Lowering::clear_exit(Outcome& outcome, Outcome::Exit exit) {
  if ((outcome.possible & exit) == 0) return;
  outcome.possible &= ~exit;
  circuit_.begin_if(exit_is(exit));
  set_exit(Outcome::kNone);
  circuit_.end_block();
}

// All that `node` may write: by an assignment, through an alias, or as an array in a call.
void Lowering::spill_targets(const Node& node) {
  spend(1);
  const auto spill_named = [&](const Node* reference, bool only_arrays) {
    while (reference->kind == kIndex) reference = reference->first;
    if (reference->kind != kName && reference->kind != kElement) return;
    const Entity* entity = scopes_.find(*reference->name);
    if (entity != nullptr && (!only_arrays || entity->kind == Entity::Kind::kArray)) spill(*entity);
  };
  if (node.kind == kAssign || node.kind == kLet) spill_named(node.first, false);
  const bool calls =
      (node.kind == kCall || node.kind == kGateCall) && node.name->subroutine != nullptr;
  for (const Node& child : node) {
    if (calls || node.kind == kConcat) spill_named(&child, calls);
    spill_targets(child);
  }
}

void Lowering::spill(const Entity& entity) {
  spend(1 + entity.place.bits.size() / kWordBits);
  storage_.spill(entity.place);
  for (const Entity& element : entity.elements) spill(element);
}

}  // namespace qstride::qasm
