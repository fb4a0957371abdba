// Loops. They are unrolled where that is possible, so that their counters can choose qubits.
#include <utility>

#include "circuits/formats/qasm/lowering.h"

namespace qstride::qasm {
namespace {

using enum Syntax;

// After so many rounds of a `while`, the rest of it is left to the run.
constexpr int kMostUnrolledRounds = 4096;

// A loop that has taken so many steps is refused if, at its pace, it would take twice the limit.
constexpr std::uint64_t kStepsToJudgeBy = 500'000;

// Takes one round's outcome into the loop's, and says whether the loop goes on.
bool goes_on(Outcome& loop, const Outcome& round) {
  loop.possible |= round.possible;
  if (round.exit > Outcome::kBreak) loop.exit = round.exit;
  return round.exit < Outcome::kBreak;
}

}  // namespace

Outcome Lowering::for_loop(const Node& loop) {
  const Node& over = loop.second();
  const bool typed = !loop.first->is_empty();
  const Type type = typed ? type_of(*loop.first) : Type{};
  if (over.kind == kRange) return for_range(loop, type);

  // The body may change what the values read, so each is copied first.
  std::vector<Operand> values;
  const auto add = [&](const Operand& value) {
    values.push_back(snapshot(value, typed ? type : value.type));
  };
  if (over.kind == kList) {
    for (const Node& each : over) add(evaluate(each, use_for(type)));
  } else {
    Entity scratch;
    const Entity& entity = resolve(over, scratch);
    const bool is_bits =
        entity.kind == Entity::Kind::kClassical && entity.place.type.kind == Type::Kind::kBit;
    if (!is_bits && (entity.elements.empty() || !entity.elements[0].elements.empty())) {
      over.fail("a loop runs over a range, a set, bits or an array of one dimension");
    }
    for (int i = 0; std::cmp_less(i, entity.size()); ++i) {
      add(storage_.read(is_bits ? Place{{Type::Kind::kBit, 1}, nullptr, {entity.place.bit(i)}}
                                : entity.elements[i].place));
    }
  }
  return unroll(loop, values.size(), [&](std::uint64_t i) { return values[i]; });
}

Outcome Lowering::for_range(const Node& loop, Type type) {
  const Node& over = loop.second();
  if (over.first->is_empty() || over.last->is_empty()) over.fail("a loop's range needs both ends");
  const Operand start = evaluate(*over.first);
  const std::int64_t step = over.second().is_empty() ? 1 : integer(over.second());
  const Operand stop = evaluate(*over.last);
  if (step == 0 || (start.low.constant() != nullptr && stop.low.constant() != nullptr)) {
    const Range range =
        range_of(over, integer(*over.first, start), integer(*over.last, stop), step);
    return unroll(loop, range.count,
                  [&](std::uint64_t i) { return Operand::of(range[i]).to(type); });
  }
  if (gate_depth_ > 0) over.fail("a loop in a gate must have constant bounds");
  const Place next = storage_.add_unset({});
  const Place last = storage_.add_unset({});
  storage_.write(next, start);
  storage_.write(last, stop);
  storage_.spill(next);
  spill_targets(*loop.last);
  const Operator within = step > 0 ? Operator::kLessEqual : Operator::kGreaterEqual;
  return run_time_loop(combine(within, storage_.read(next), storage_.read(last)).low, [&] {
    storage_.write(next, combine(Operator::kAdd, storage_.read(next), Operand::of(step)));
    return iteration(loop,
                     combine(Operator::kSubtract, storage_.read(next), Operand::of(step)).to(type));
  });
}

Outcome Lowering::iteration(const Node& loop, const Operand& value) {
  const Scopes::Mark outer = scopes_.open();
  const std::size_t cells = storage_.mark();
  Place counter = storage_.add_unset(value.type);
  storage_.write(counter, value);
  scopes_.bind(*loop.name, {.place = std::move(counter)});
  const Outcome outcome = execute(*loop.last);
  storage_.release(cells);
  scopes_.close(outer);
  return outcome;
}

Outcome Lowering::unroll(const Node& loop, std::uint64_t count,
                         const std::function<Operand(std::uint64_t)>& value) {
  foresee(static_cast<double>(count));
  const Loop outer = std::exchange(loop_, Loop::kUnrolled);
  const std::uint64_t steps_before = steps_;
  Outcome outcome;
  for (std::uint64_t i = 0; i < count; ++i) {
    const auto round = [&] { return iteration(loop, value(i)); };
    if (outcome.possible != 0) spill_targets(*loop.last);
    const bool more = goes_on(outcome, outcome.possible != 0 ? guarded(round) : round());
    clear_exit(outcome, Outcome::kContinue);
    if (!more) break;
    if (const std::uint64_t taken = steps_ - steps_before; taken > kStepsToJudgeBy) {
      foresee(0.5 * taken / (i + 1) * (count - i - 1));
    }
  }
  clear_exit(outcome, Outcome::kBreak);
  loop_ = outer;
  return outcome;
}

Outcome Lowering::while_loop(const Node& loop) {
  const Node& test = *loop.first;
  const bool test_acts = acts(test);
  const Loop outer = std::exchange(loop_, Loop::kUnrolled);
  Outcome outcome;
  bool more = true;
  for (int round = 0; more && round < kMostUnrolledRounds && !test_acts && outcome.possible == 0;
       ++round) {
    const Expression condition = evaluate(test).truth();
    if (condition.constant() == nullptr) break;
    more = condition.constant()->is_true() && goes_on(outcome, scoped(*loop.last));
    clear_exit(outcome, Outcome::kContinue);
  }
  const auto rest = [&] {
    return run_time_loop(test_acts ? Value(true) : evaluate(test).truth(), [&] {
      if (test_acts) break_if(transform(Operator::kNot, evaluate(test)).low);
      return scoped(*loop.last);
    });
  };
  if (more) {
    spill_targets(loop);
    goes_on(outcome, outcome.possible != 0 ? guarded(rest) : rest());
  }
  clear_exit(outcome, Outcome::kBreak);
  loop_ = outer;
  return outcome;
}

Outcome Lowering::run_time_loop(const Expression& condition, const Body& body) {
  const Loop outer = std::exchange(loop_, Loop::kRunTime);
  circuit_.begin_while(condition);
  const Outcome outcome = region(body);
  if (outcome.possible != 0) break_if(exit_is(Outcome::kReturn));
  circuit_.end_block();
  loop_ = outer;
  return outcome;
}

void Lowering::break_if(const Expression& condition) {
  circuit_.begin_if(condition).flow(FlowOp::Kind::kBreak).end_block();
}

bool Lowering::acts(const Node& expression) {
  spend(1);
  bool result = expression.kind == kMeasure ||
                (expression.kind == kCall && expression.name->subroutine != nullptr);
  for (const Node& child : expression) result = result || acts(child);
  return result;
}

}  // namespace qstride::qasm
