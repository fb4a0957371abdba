#include "simulator/tensor/operations.h"

#include <algorithm>
#include <span>

#include "gates/errors.h"
#include "simulator/tensor/builder.h"

namespace qstride::tensor {
namespace {

void check_input_count(const char* operation, const Operands& operands, std::size_t most) {
  if (operands.inputs.size() <= most) return;
  throw InputError(std::string(operation) + " takes at most " + std::to_string(most) +
                   (most == 1 ? " operand" : " operands") + ", but the call has " +
                   std::to_string(operands.inputs.size()));
}

Term with_unary(Term input, Unary op) {
  if (is_complex(input.type) && !takes_complex(op)) {
    throw InputError(std::string(kUnaryNames[static_cast<int>(op)]) +
                     " takes only real numbers, but " + operand_name(input.slot) + " is " +
                     to_string(input.type));
  }
  input.op = op;
  return input;
}

void check_ordered(Binary op, Type type) {
  if (op < Binary::kMax || !is_complex(type)) return;
  throw InputError(std::string(kBinaryNames[static_cast<int>(op)]) +
                   " takes only real numbers, not " + to_string(type));
}

Plan plan_map(const Equation& equation, const Operands& operands, const ElementwiseOptions& options,
              OutputRule rule) {
  if (operands.c) throw InputError("only contract and reduce take c");
  const Network network(equation, operands, rule);
  std::vector<Term> inputs;
  Type type = Type::kFloat16;
  for (const Term& input : network.inputs) {
    inputs.push_back(with_unary(input, options.unary[input.slot]));
    inputs.back().scale = input.slot;
    type = promote(type, result_type(inputs.back().op, input.type));
  }
  Builder builder(network, operands, type);
  builder.program().scales = static_cast<int>(inputs.size());
  std::array<Binary, 2> joins{};
  for (const Term& input : inputs) {
    if (input.slot > 0) {
      joins[input.slot - 1] = options.ops[input.slot - 1];
      check_ordered(joins[input.slot - 1], builder.widest_type());
    }
    builder.program().arguments[input.slot].may_be_output =
        input.type == builder.output().type && input.legs == builder.output().legs;
  }
  if (!builder.empty()) builder.map(inputs, joins, builder.output());
  return builder.finish();
}

template <class Planner, class Options>
void run_once(Planner planner, const Equation& equation, std::span<const ConstView> inputs,
              const View& output, const Options& options, const CallOptions& call) {
  Operands operands{.output = output.layout};
  std::vector<const void*> addresses;
  for (const ConstView& input : inputs) {
    operands.inputs.push_back(input.layout);
    addresses.push_back(input.data);
  }
  if (call.c) {
    operands.c = call.c->layout;
    addresses.push_back(call.c->data);
  }
  planner(equation, operands, options).run(addresses, output.data, call.scales, call.execution);
}

}  // namespace

Plan plan_permute(const Equation& equation, const Operands& operands, Unary unary) {
  check_input_count("permute", operands, 1);
  return plan_map(equation, operands, {.unary = {unary}}, OutputRule::kPermutes);
}

Plan plan_elementwise(const Equation& equation, const Operands& operands,
                      const ElementwiseOptions& options) {
  check_input_count("elementwise", operands, 3);
  return plan_map(equation, operands, options, OutputRule::kBroadcasts);
}

Plan plan_reduce(const Equation& equation, const Operands& operands, const ReduceOptions& options) {
  check_input_count("reduce", operands, 1);
  if (!equation.output) throw InputError("reduce needs the output's modes, as in \"abc->b\"");
  const Network network(equation, operands, OutputRule::kSums);
  Term input = with_unary(network.inputs[0], options.unary);
  Builder builder(network, operands, result_type(input.op, input.type));
  check_ordered(options.op, builder.widest_type());

  const Term& output = builder.output();
  for (const int mode : input.modes()) {
    if (network.extents[mode] != 0 || output.has(mode)) continue;
    if (options.op >= Binary::kMax) {
      throw InputError(network.name(mode) + " has the extent 0, so it has no " +
                       std::string(kBinaryNames[static_cast<int>(options.op)]));
    }
    if (!builder.empty()) input = builder.constant(options.op == Binary::kSum ? 0 : 1);
    break;
  }
  if (builder.empty()) return builder.finish();
  if (std::ranges::all_of(input.modes(), [&](int mode) { return output.has(mode); })) {
    builder.multiply({input}, output);
  } else {
    builder.reduce(input, options.op, builder.widest_type(), output);
  }
  return builder.finish();
}

void contract(const Equation& equation, const std::vector<ConstView>& inputs, const View& output,
              const ContractOptions& options, const CallOptions& call) {
  run_once(plan_contract, equation, inputs, output, options, call);
}

void permute(const Equation& equation, const ConstView& input, const View& output, Unary unary,
             const CallOptions& call) {
  run_once(plan_permute, equation, {&input, 1}, output, unary, call);
}

void reduce(const Equation& equation, const ConstView& input, const View& output,
            const ReduceOptions& options, const CallOptions& call) {
  run_once(plan_reduce, equation, {&input, 1}, output, options, call);
}

void elementwise(const Equation& equation, const std::vector<ConstView>& inputs, const View& output,
                 const ElementwiseOptions& options, const CallOptions& call) {
  run_once(plan_elementwise, equation, inputs, output, options, call);
}

}  // namespace qstride::tensor
