#include "circuits/formats/json_op.h"

#include <algorithm>
#include <initializer_list>

#include "circuits/classical/expression_text.h"
#include "circuits/rules.h"
#include "gates/spelling.h"

namespace qstride::formats {
namespace {

using enum Field;

void allow_only(Fields given, std::initializer_list<Field> fields) {
  for (const Field field : fields) given[bit_of(field)] = false;
  given[bit_of(kGate)] = given[bit_of(kIf)] = false;
  if ((given >> kCircuitKeys.size()).none()) return;
  for (std::size_t i = kCircuitKeys.size(); i < given.size(); ++i) {
    if (given[i]) throw InputError("takes no " + quote(kJsonKeys[i].name) + "; remove it");
  }
}

void require(const Fields& given, Field field) {
  if (!given[bit_of(field)]) throw InputError(missing_key(field));
}

Expression expression_in(const Circuit& circuit, std::string_view text) {
  return parse_expression(text, [&](std::string_view name) -> std::optional<Expression> {
    const std::optional<int> index = circuit.find_variable(name);
    return index ? std::optional(circuit.read_variable(*index)) : std::nullopt;
  });
}

Expression condition_in(const Circuit& circuit, const JsonCondition& condition) {
  if (condition.text) return expression_in(circuit, *condition.text);
  if (!condition.clbits.empty() && condition.equals.size() > condition.clbits.size()) {
    throw InputError(R"("equals" needs )" + count_of(condition.equals.size(), "bit") +
                     ", but the condition reads " + std::to_string(condition.clbits.size()));
  }
  return Expression::equals(condition.clbits, condition.equals);
}

int variable_in(const Circuit& circuit, const std::optional<std::string>& name) {
  if (!name) return qstride::kClbits;
  if (const std::optional<int> index = circuit.find_variable(*name)) return *index;
  throw InputError("unknown variable " + quote(*name) + R"(; declare it in "variables")");
}

std::vector<Expression> angles_in(const Circuit& circuit, const JsonOp& op) {
  std::vector<Expression> angles;
  angles.reserve(op.spec.params.size());
  for (const double angle : op.spec.params) angles.emplace_back(angle);
  for (const auto& [place, text] : op.formulas) angles[place] = expression_in(circuit, text);
  return angles;
}

void add_readout_error(const JsonOp& op, Circuit& circuit) {
  circuit.readout_error({std::make_shared<const ReadoutError>(probabilities_of(op.spec.matrix)),
                         op.clbits, variable_in(circuit, op.variable)});
}

void add_delay(const JsonOp& op, Circuit& circuit, const Fields& given) {
  if (!given[bit_of(kDuration)]) {
    circuit.delay({op.spec.qubits});
    return;
  }
  require(given, kUnit);
  circuit.delay({op.spec.qubits, op.duration, time_unit_named(op.unit)});
}

void add_channel(const JsonOp& op, const ChannelType& type, Circuit& circuit, const Fields& given) {
  const bool takes_one = type.payload == ChannelType::Payload::kMatrix;
  allow_only(given, {kQubits, kParams, kPaulis, takes_one ? kMatrix : kMatrices});
  ChannelSpec spec{op.spec.gate, op.spec.qubits, {}, op.matrices, op.paulis};
  if (given[bit_of(kMatrix)]) spec.matrices = {op.spec.matrix};
  for (const Expression& param : angles_in(circuit, op)) {
    if (param.constant() == nullptr) throw InputError("a channel's parameters must be constants");
    spec.params.push_back(param.constant()->real());
  }
  circuit.channel(std::move(spec));
}

void add_flow(const JsonOp& op, FlowOp::Kind kind, Circuit& circuit, const Fields& given) {
  if (given[bit_of(kIf)] && kind != FlowOp::Kind::kBreak && kind != FlowOp::Kind::kContinue) {
    throw InputError(R"(takes no "if"; a block's own condition goes in "condition")");
  }
  if (kind == FlowOp::Kind::kIf || kind == FlowOp::Kind::kWhile) {
    allow_only(given, {kCondition});
    require(given, kCondition);
    circuit.flow(kind, condition_in(circuit, op.condition));
  } else {
    allow_only(given, {});
    circuit.flow(kind);
  }
}

void add_unguarded(const JsonOp& op, Circuit& circuit, const Fields& given) {
  const std::string lower = lower_case(op.spec.gate);
  const std::string_view name = lower;
  if (name == "measure") {
    allow_only(given, {kQubits, kClbits, kVariable});
    circuit.measure(op.spec.qubits, op.clbits, variable_in(circuit, op.variable));
  } else if (name == "barrier") {
    allow_only(given, {kQubits});
    circuit.barrier(op.spec.qubits);
  } else if (name == "reset") {
    allow_only(given, {kQubits});
    circuit.reset(op.spec.qubits);
  } else if (name == "assign") {
    allow_only(given, {kClbits, kVariable, kValue});
    require(given, kValue);
    circuit.assign(
        {op.clbits, variable_in(circuit, op.variable), expression_in(circuit, *op.value)});
  } else if (const auto* flow = std::ranges::find(kFlowNames, name); flow != kFlowNames.end()) {
    add_flow(op, static_cast<FlowOp::Kind>(flow - kFlowNames.begin()), circuit, given);
  } else if (name == "delay") {
    allow_only(given, {kQubits, kDuration, kUnit});
    add_delay(op, circuit, given);
  } else if (name == "readout_error") {
    allow_only(given, {kClbits, kVariable, kMatrix});
    require(given, kMatrix);
    add_readout_error(op, circuit);
  } else if (name == "label") {
    allow_only(given, {kQubits, kLabel, kSpan});
    require(given, kLabel);
    circuit.label(op.label, op.spec.qubits, given[bit_of(kSpan)] ? op.span : 0);
  } else if (const ChannelType* type = find_channel(name)) {
    add_channel(op, *type, circuit, given);
  } else {
    if (op.formulas.empty()) {
      circuit.append(op.spec);
    } else {
      circuit.append_symbolic(op.spec, angles_in(circuit, op));
    }
    if (!op.clbits.empty()) throw InputError(R"(only "measure" and "assign" take "clbits")");
    allow_only(given, {kQubits, kParams, kControls, kControlValues, kClbits, kPauli, kMatrix,
                       kEntries, kLabel});
    if (given[bit_of(kLabel)]) circuit.label(op.label, controls_and_qubits(op.spec));
  }
}

template <class... Lists>
void clear_all(Lists&... lists) {
  (lists.clear(), ...);
}

}  // namespace

std::string missing_key(Field field) {
  const JsonKey& key = key_of(field);
  return "the key " + quote(key.name) + " is missing; it must be " + std::string(key.expects);
}

void JsonOp::add_to(Circuit& circuit, const Fields& given) const {
  if (given[bit_of(kIf)]) circuit.begin_if(condition_in(circuit, guard));
  add_unguarded(*this, circuit, given);
  if (given[bit_of(kIf)]) circuit.end_block();
}

void JsonOp::clear() {
  clear_all(spec.gate, spec.qubits, spec.params, spec.controls, spec.control_values, spec.pauli,
            spec.matrix, spec.entries, formulas, clbits, matrices, paulis, guard.clbits,
            condition.clbits);
  guard.text = condition.text = variable = value = std::nullopt;
}

}  // namespace qstride::formats
