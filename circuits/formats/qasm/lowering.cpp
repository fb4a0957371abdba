#include "circuits/formats/qasm/lowering.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <utility>

namespace qstride::qasm {
namespace {

std::optional<double> length_of(const Expression& duration) {
  const Value* number = duration.constant();
  if (number == nullptr || !std::isfinite(number->real()) || number->real() < 0) return {};
  return number->real();
}

}  // namespace

using enum Syntax;

Lowering::Lowering(Names& names, std::uint64_t max_steps)
    : max_steps_(max_steps),
      steps_allowed_(max_steps),
      exit_(storage_.add_unset({Type::Kind::kUint, 4})) {
  using std::numbers::e, std::numbers::pi;
  const auto define = [&](std::string_view name, const Operand& value) {
    scopes_.bind(names[name], {.place = storage_.add_constant(value)});
  };
  for (const auto& [name, value] : std::to_array<std::pair<std::string_view, double>>(
           {{"pi", pi}, {"π", pi}, {"tau", 2 * pi}, {"τ", 2 * pi}, {"euler", e}, {"ℇ", e}})) {
    define(name, Operand::of(value));
  }
  define("true", {kBoolType, Value(1)});
  define("false", {kBoolType, Value(0)});
  scopes_.open();
  names["u0"].gate = &gates_.emplace_back(GateDefinition{1, 1});
}

void Lowering::top_level(Node& statement) {
  if (statement.kind == kGate) return located(statement, [&] { define_gate(statement); });
  if (statement.kind == kSubroutine) {
    Name& name = *statement.name;
    if (name.subroutine != nullptr || name.is_own_gate) {
      statement.fail(quote(name.text) + " is already defined");
    }
    name.subroutine = &statement;
  } else if (!has_ended_) {
    has_ended_ = execute(statement).exit == Outcome::kEnd;
  }
}

Circuit Lowering::finish(const Files& files) {
  if (declared_qubits_ == 0 && !has_physical_qubits_) {
    throw Fault(files.main().text.data(),
                R"(the program has no qubits; declare some, as in "qubit[2] q;")");
  }
  circuit_.set_origins(files.origins(sources_));
  return std::move(circuit_);
}

Outcome Lowering::execute(const Node& statement) {
  const Level level(depth_, statement.text.data());
  return located(statement, [&] {
    spend(1);
    const std::size_t temporaries = storage_.mark();
    if (depth_ > 1) note_sources();
    const char* const outer = std::exchange(statement_, statement.text.data());
    const Outcome outcome = dispatch(statement);
    note_sources();
    statement_ = outer;
    if (statement.kind != kDeclare) storage_.release(temporaries);
    return outcome;
  });
}

Outcome Lowering::dispatch(const Node& statement) {
  switch (statement.kind) {
    case kGateCall:
      gate_call(statement);
      return {};
    case kAssign:
      assign(statement);
      return {};
    case kMeasure:
      measure(statement);
      return {};
    case kReset:
    case kBarrier:
    case kDelay:
      on_qubits(statement);
      return {};
    case kDeclare:
    case kLet:
      declare(statement);
      return {};
    case kBlock:
      return block(statement);
    case kIf:
      return branch(statement);
    case kSwitch:
      return cases(statement);
    case kFor:
      return for_loop(statement);
    case kWhile:
      return while_loop(statement);
    case kExit:
      return exit(statement);
    case kEmpty:
      return {};
    default:
      statement.fail("an include or a definition must stand outside all blocks");
  }
}

// Puts the ops since the last call down to the current statement.
void Lowering::note_sources() {
  for (const std::vector<Op>& ops = circuit_.ops(); noted_ops_ < ops.size(); ++noted_ops_) {
    const Op& op = ops[noted_ops_];
    if (std::holds_alternative<GateOp>(op) || std::holds_alternative<BarrierOp>(op)) continue;
    sources_.push_back({static_cast<std::uint32_t>(noted_ops_), statement_});
  }
}

void Lowering::on_qubits(const Node& statement) {
  if (statement.kind == kReset && (captured_ != nullptr || !controls_.empty())) {
    statement.fail("a gate that holds a reset takes no modifier");
  }
  std::vector<int> qubits;
  const Node* operand = statement.kind == kDelay ? statement.first->next : statement.first;
  const bool has_operands = operand != nullptr;
  for (; operand != nullptr; operand = operand->next) {
    const std::vector<int> part = qubits_of(*operand);
    qubits.insert(qubits.end(), part.begin(), part.end());
  }
  std::ranges::sort(qubits);
  qubits.erase(std::unique(qubits.begin(), qubits.end()), qubits.end());
  if (statement.kind == kReset && (statement.first == nullptr || !qubits.empty())) {
    circuit_.reset(std::move(qubits));
  } else if (statement.kind == kBarrier && captured_ == nullptr) {
    circuit_.barrier(std::move(qubits));
  } else if (statement.kind == kDelay && captured_ == nullptr && !statement.first->is_empty() &&
             has_operands != qubits.empty()) {
    circuit_.delay(delay_for(*statement.first, std::move(qubits)));
  }
}

DelayOp delay_in_ticks(const Expression& duration, std::vector<int> qubits) {
  const std::optional<double> ticks = length_of(duration);
  return {std::move(qubits), ticks && *ticks == std::trunc(*ticks) ? ticks : std::nullopt};
}

// A simulation without noise needs no duration, so one that cannot be worked out is no fault here.
DelayOp Lowering::delay_for(const Node& duration, std::vector<int> qubits) {
  Operand value{kDurationType};
  try {
    if (!acts(duration)) value = evaluate(duration, Use::kReal);
  } catch (const Fault&) {
    return {std::move(qubits)};
  }
  if (value.type == kDurationType) return {std::move(qubits)};
  if (!value.type.is_duration()) return delay_in_ticks(value.low, std::move(qubits));
  return {std::move(qubits), length_of(value.low),
          value.type == kTicksType ? DelayOp::Unit::kDt : DelayOp::Unit::kNs};
}

void Lowering::foresee(double steps) const {
  if (steps > static_cast<double>(steps_allowed_ - steps_)) refuse_expansion();
}

void Lowering::refuse_expansion() const {
  throw InputError("the program expands beyond the limit of " + count_of(max_steps_, "step") +
                   "; shorten its loops, powers or nested definitions");
}

}  // namespace qstride::qasm
