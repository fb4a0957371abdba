// The circuit: a list of ops, each checked as it is added.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "circuits/labels.h"
#include "circuits/ops.h"
#include "circuits/origins.h"
#include "gates/errors.h"

namespace qstride {

// Limits of the representation. How many qubits can be simulated is a matter of memory.
inline constexpr int kMaxCircuitQubits = 65'536;
inline constexpr int kMaxClbits = 65'536;
inline constexpr std::size_t kMaxVariables = 65'536;
inline constexpr std::size_t kMaxOps = 100'000'000;
inline constexpr std::size_t kMaxLabelQubits = 2'000'000'000;
inline constexpr std::size_t kMaxBlockDepth = 1000;

// A name for a run of classical bits.
struct Register {
  std::string name;
  int first = 0;
  int width = 1;

  bool operator==(const Register&) const = default;
};

// A refused op: "ops[3] (rx): cause". A reader that has a better place to give takes the parts.
class OpError : public InputError {
 public:
  OpError(std::size_t index, std::string_view name, const std::string& cause);

  std::string_view name() const { return name_; }  // Empty if the op has none that is known.
  const char* cause() const { return what() + cause_; }

 private:
  std::string_view name_;  // Of a table or a literal.
  std::size_t cause_;
};

// A call that throws InputError leaves the circuit as it was.
class Circuit {
 public:
  // Each parameter that is declared or used, with its default value.
  using Defaults = std::map<std::string, std::optional<double>, std::less<>>;

  // Without `num_clbits`, the classical bits reach up to the highest one used.
  explicit Circuit(int num_qubits, std::optional<int> num_clbits = {});

  int num_qubits() const { return num_qubits_; }
  int num_clbits() const { return num_clbits_; }
  const std::vector<Op>& ops() const { return ops_; }
  std::size_t num_gates() const { return num_gates_; }  // Symbolic ones too; a loop counts once.
  const std::vector<Register>& registers() const { return registers_; }
  const std::vector<Variable>& variables() const { return variables_; }
  const Defaults& parameters() const { return parameters_; }
  const Labels& labels() const { return labels_; }

  // Outline::measured_qubits().
  std::vector<int> measured_qubits() const;

  // append({.gate = "x", .qubits = {2}, .controls = {0, 1}}), or append("rx", {0}, {0.3}).
  Circuit& append(const GateSpec& spec);
  Circuit& append(std::string gate, std::vector<int> qubits, std::vector<double> params = {});

  // For a caller who has the table's row already. spec.gate is not read.
  Circuit& append_row(const Gate& gate, const GateSpec& spec);

  // `angles` stand in for spec.params. If all are constants, this adds a plain GateOp.
  Circuit& append_symbolic(GateSpec spec, std::vector<Expression> angles);

  // Names the last `span` ops as one gate on these qubits, for the rules of a noise model.
  Circuit& label(std::string_view name, std::span<const int> qubits, std::size_t span = 1);

  Circuit& channel(ChannelSpec spec);
  Circuit& readout_error(ReadoutErrorOp op);
  Circuit& delay(DelayOp op);
  Circuit& measure(std::vector<int> qubits, std::vector<int> clbits, int variable = kClbits);
  Circuit& reset(std::vector<int> qubits);
  Circuit& barrier(std::vector<int> qubits = {});
  Circuit& assign(AssignOp op);

  // begin_if(c) ... [begin_else() ...] end_block(), and begin_while(c) ... end_block().
  Circuit& begin_if(Expression condition) { return flow(FlowOp::Kind::kIf, std::move(condition)); }
  Circuit& begin_else() { return flow(FlowOp::Kind::kElse); }
  Circuit& begin_while(Expression test) { return flow(FlowOp::Kind::kWhile, std::move(test)); }
  Circuit& end_block() { return flow(FlowOp::Kind::kEnd); }
  Circuit& flow(FlowOp::Kind kind, Expression condition = {});

  // Throws InputError if a block has no end. Until then, the targets of its ops mean nothing.
  void check_closed() const;

  // Registers may overlap, and need not cover the classical bits.
  Circuit& add_register(Register added);

  // Returns its index. Variables and parameters share one set of names.
  int add_variable(Variable variable);
  std::optional<int> find_variable(std::string_view name) const;
  Expression read_variable(int index) const;

  // A parameter that an expression uses needs this only for a default value.
  Circuit& add_parameter(const std::string& name, std::optional<double> default_value = {});

  // Adds a parameter that takes only the values of a variable like this.
  Circuit& add_typed_parameter(const Variable& like);
  const Variable* parameter_type(std::string_view name) const;  // Null if it takes any real.

  // `given` over the defaults. Throws InputError, naming one that is missing, unknown, not finite
  // or outside its type.
  Parameters parameter_values(const Parameters& given) const;

  // The same circuit, op for op, with parameter_values(given) in place of its parameters.
  Circuit bound(const Parameters& given) const;

  // The same circuit with `by` added to one angle of the gate at index `op`.
  Circuit shifted(std::size_t op, std::size_t angle, double by) const;

  // "file:line:column" if the op has an origin, and otherwise "ops[3]".
  std::string place_of(std::size_t op) const;
  void set_origins(Origins origins);

  // Raises the number of qubits to this, if it is lower.
  void widen(int num_qubits);

  // Makes room for this many ops in all, which spares a long circuit the copies of growing.
  void reserve(std::size_t ops);

 private:
  friend class NoisyCircuitBuilder;

  struct Block {
    std::size_t opener;  // The kIf, kElse or kWhile.
    std::vector<std::size_t> breaks{};
  };

  // Which op of the circuit that its user wrote an op is, or was added to by a noise model.
  struct Source {
    std::uint32_t op;
    bool is_noise = false;
  };

  // Adds the op that `make` returns, and puts its place in front of any error.
  template <class Make>
  void add(std::string_view name, const Make& make) {
    try {
      make_room();
      ops_.emplace_back(make(name));
    } catch (const InputError& error) {
      throw OpError(ops_.size(), name, error.what());
    }
  }

  Source source_of(std::size_t op) const;
  const Origins::Entry* origin_of(std::size_t op) const;

  void make_room();  // For one more op.
  void check_qubits(std::span<const int> qubits, std::span<const int> controls = {}) const;
  void check_bits(std::span<const int> bits, int variable) const;
  void check_expression(const Expression& expression) const;
  void check_flow(FlowOp::Kind kind) const;

  // Take in the classical bits and parameters of an op that has been added.
  void note_bits(std::span<const int> bits, int variable);
  void note_expression(const Expression& expression);

  FlowOp& flow_at(std::size_t index) { return std::get<FlowOp>(ops_[index]); }
  std::optional<std::size_t> innermost_loop() const;  // Its place in `open_`.

  int num_qubits_;
  int num_clbits_;
  bool fixed_clbits_;
  std::vector<Op> ops_;
  std::size_t num_gates_ = 0;
  std::vector<Block> open_;
  std::vector<Register> registers_;
  std::vector<Variable> variables_;
  std::map<std::string, int, std::less<>> register_indices_;
  std::map<std::string, int, std::less<>> variable_indices_;
  Defaults parameters_;
  std::map<std::string, Variable, std::less<>> parameter_types_;
  std::shared_ptr<const Origins> origins_;
  std::shared_ptr<const std::vector<Source>> sources_;  // Null if there is no such noise.
  Labels labels_;
  std::unordered_multimap<std::size_t, std::shared_ptr<const KrausChannel>> channels_;  // By hash.
};

}  // namespace qstride
