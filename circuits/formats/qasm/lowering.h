// Runs OpenQASM statements as far as they can be run without qubits, and writes the rest as ops.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "circuits/formats/qasm/files.h"
#include "circuits/formats/qasm/gate_algebra.h"
#include "circuits/formats/qasm/names.h"
#include "circuits/formats/qasm/scopes.h"

namespace qstride::qasm {

// What an array's element counts as, for its memory.
inline constexpr int kStepsOfAnElement = 16;

// With neither a row nor a definition, it does nothing.
struct GateDefinition {
  std::size_t num_angles = 0;
  std::size_t num_qubits = 0;
  const Gate* row = nullptr;
  const Node* definition = nullptr;  // Its kGate.
  double least_steps = 1;
  bool is_delay = false;
  std::string_view label{};  // Its name, unless that cannot be one in a circuit.
};

// From a plain number, as in Qiskit's OpenQASM 2. That drops the unit, so only a whole number is
// taken for a count of ticks.
DelayOp delay_in_ticks(const Expression& duration, std::vector<int> qubits);

// How a statement ends. The value of an exit that is taken at run time is kept in a variable, and
// what follows is guarded by that variable being 0.
struct Outcome {
  enum Exit : std::uint8_t { kNone = 0, kContinue = 1, kBreak = 2, kReturn = 4, kEnd = 8 };

  Exit exit = kNone;      // Certain, for a run that gets here.
  unsigned possible = 0;  // The exits that the variable may hold.
};

// Every call may throw Fault.
class Lowering {
 public:
  Lowering(Names& names, std::uint64_t max_steps);

  void allow_steps(std::uint64_t more) { steps_allowed_ += more; }
  void reserve(std::size_t ops) { circuit_.reserve(ops); }

  // The nodes of a gate or subroutine must outlive this object.
  void top_level(Node& statement);
  Circuit finish(const Files& files);

  // After a Fault: whether it lies in the body of a gate or subroutine that was being called.
  bool is_in_call() const { return gate_depth_ > 0 || call_ != nullptr; }

 private:
  struct Call {
    std::optional<Place> result;
    bool has_returned = false;
  };
  struct Range {
    std::int64_t start;
    std::int64_t step;
    std::uint64_t count;

    std::int64_t operator[](std::uint64_t i) const {
      return start + static_cast<std::int64_t>(i) * step;
    }
  };
  // A gate's arguments are the ends of angles_ and qubits_, from these positions.
  struct Arguments {
    std::size_t angles;
    std::size_t qubits;
  };
  struct Modifiers {
    std::vector<bool> controls;
    std::vector<double> exponents;  // The innermost first.
  };
  enum class Loop : std::uint8_t { kNone, kUnrolled, kRunTime };
  // What an expression is for. As a kReal, a quotient of literals is real; as a kAngle, any is.
  enum class Use : std::uint8_t { kPlain, kReal, kAngle };
  // A bit of a number that only a run can choose.
  struct LateBit {
    Place number;
    Expression index;
  };
  using Body = std::function<Outcome()>;

  // lowering.cpp: statements and their cost.
  Outcome execute(const Node& statement);
  Outcome dispatch(const Node& statement);
  void note_sources();
  void on_qubits(const Node& statement);
  DelayOp delay_for(const Node& duration, std::vector<int> qubits);
  void spend(std::uint64_t steps) {
    if ((steps_ += steps) > steps_allowed_) refuse_expansion();
  }
  void foresee(double steps) const;
  [[noreturn]] void refuse_expansion() const;

  // lower_assignment.cpp
  void assign(const Node& statement);
  void assign(const Place& target, const Node& value);
  void assign_bit(const LateBit& target, const Node& statement);
  void assign_array(const Entity& target, const Node& value);
  void gather(const Entity& shape, const Node& value, std::vector<Operand>& values);
  void gather(const Entity& shape, const Entity& source, std::vector<Operand>& values);
  Operand snapshot(const Operand& value, Type type);

  // lower_declaration.cpp
  Type type_of(const Node& type);
  int size_of(const Node& size, int least, int most);
  void declare(const Node& declaration);
  void alias(const Node& declaration);
  Entity new_qubits(const Node& declaration);
  Entity new_input(const Node& declaration);
  Entity new_array(Type element, const Node& size);
  Operand call(const Node& call);
  Entity argument(const Node& type, const Node& value);

  // lower_reference.cpp
  const Entity& resolve(const Node& reference, Entity& scratch);
  const Entity& look_up(const Node& name) const;
  const Entity& select(const Entity& base, const Node& reference, Entity& scratch);
  Entity concatenate(const Node& parts);
  Entity copy(const Entity& entity);
  static Range range_of(const Node& range, std::int64_t start, std::int64_t stop,
                        std::int64_t step);
  int physical_qubit(const Node& reference);
  void push_qubits(const Node& reference);  // Onto qubits_.
  std::vector<int> qubits_of(const Node& reference);
  Place place_of(const Node& reference);
  Place place_of(const Node& reference, const Entity& entity);

  // lower_expression.cpp
  static Use use_for(Type target);
  Operand evaluate(const Node& expression, Use use = Use::kPlain);
  Operand evaluate_node(const Node& expression, Use use);
  Operand operation(Operator op, const Node& operands, Use use);
  Operand logical(const Node& expression);
  std::optional<LateBit> late_bit(const Node& reference);
  Operand read(const LateBit& bit);
  Operand function(const Node& call, Use use);
  Operand measure(const Node& measurement);
  double exponent(const Node& expression);
  std::int64_t integer(const Node& expression);
  static std::int64_t integer(const Node& expression, const Operand& value);

  // lower_gate_definition.cpp
  const GateDefinition& gate_named(const Node& call);
  [[noreturn]] void refuse_gate(const Node& call) const;
  void define_gate(Node& definition);
  double check_gate_body(Node& node);
  static void check_call(const Node& call, const GateDefinition& gate, std::size_t operands,
                         std::size_t controls);

  // lower_gate.cpp
  Modifiers modifiers_of(const Node*& child);  // Moves `child` past them.
  void gate_call(const Node& call);
  void broadcast(const GateDefinition& gate, Arguments given, const Modifiers& modifiers,
                 const std::vector<std::size_t>& sizes);
  void apply_modified(const GateDefinition& gate, Arguments given, const Modifiers& modifiers);
  void apply(const GateDefinition& gate, Arguments given);
  void apply_power(const GateDefinition& gate, Arguments given, std::span<const double> exponents);
  void emit(const Gate& gate, GateSpec& spec, std::span<const Expression> angles);

  // lower_flow.cpp
  Outcome scoped(const Node& statement);
  Outcome block(const Node& block);
  Outcome branch(const Node& statement);
  Outcome cases(const Node& statement);
  Outcome exit(const Node& statement);
  Outcome region(const Body& body);
  Outcome guarded(const Body& body);
  void spill_targets(const Node& node);
  void spill(const Entity& entity);
  Expression exit_is(Outcome::Exit exit);
  void set_exit(Outcome::Exit exit);
  void clear_exit(Outcome& outcome, Outcome::Exit exit);

  // lower_loop.cpp
  Outcome for_loop(const Node& loop);
  Outcome for_range(const Node& loop, Type type);
  Outcome iteration(const Node& loop, const Operand& value);
  Outcome unroll(const Node& loop, std::uint64_t count,
                 const std::function<Operand(std::uint64_t)>& value);
  Outcome while_loop(const Node& loop);
  Outcome run_time_loop(const Expression& condition, const Body& body);
  void break_if(const Expression& condition);
  bool acts(const Node& expression);  // Whether evaluating it may write ops.

  Circuit circuit_{1};
  Storage storage_{circuit_};
  Scopes scopes_;
  std::deque<GateDefinition> gates_;

  int declared_qubits_ = 0;
  bool has_physical_qubits_ = false;
  bool has_ended_ = false;
  std::uint64_t max_steps_;
  std::uint64_t steps_allowed_;
  std::uint64_t steps_ = 0;
  int depth_ = 0;

  const char* statement_ = nullptr;  // The innermost that is being executed.
  std::vector<OpSource> sources_;
  std::size_t noted_ops_ = 0;

  Call* call_ = nullptr;
  Loop loop_ = Loop::kNone;  // The innermost, within the current call.
  Place exit_;

  // Stacks, so that a gate call allocates nothing.
  std::vector<Expression> angles_;
  std::vector<int> qubits_;
  std::vector<std::size_t> extents_;  // The number of qubits of each operand.
  std::vector<Control> controls_;
  GateSpec spec_;
  std::vector<AppliedGate>* captured_ = nullptr;  // Takes the gates in place of the circuit.
  int gate_depth_ = 0;
};

// Gives an InputError from `work` the place of `node`.
template <class Work>
auto located(const Node& node, const Work& work) {
  try {
    return work();
  } catch (const OpError& error) {
    node.fail(error.name().empty() ? error.cause()
                                   : std::string(error.name()) + ": " + error.cause());
  } catch (const InputError& error) {
    node.fail(error.what());
  }
}

}  // namespace qstride::qasm
