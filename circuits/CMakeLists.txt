qstride_module(circuits
  SOURCES
    circuit.cpp circuit_classical.cpp circuit_flow.cpp circuit_noise.cpp families.cpp gate_op.cpp
    load.cpp outline.cpp python_random.cpp rules.cpp
    classical/classical.cpp classical/expression.cpp classical/expression_text.cpp
    classical/value.cpp
    observable_file.cpp
    formats/json_builder.cpp formats/json_op.cpp formats/json_reader.cpp formats/json_writer.cpp
    formats/source.cpp formats/text_file.cpp
    formats/qasm/arithmetic.cpp formats/qasm/files.cpp formats/qasm/gate_algebra.cpp
    formats/qasm/lexer.cpp formats/qasm/lower_assignment.cpp
    formats/qasm/lower_declaration.cpp formats/qasm/lower_expression.cpp
    formats/qasm/lower_flow.cpp formats/qasm/lower_gate.cpp formats/qasm/lower_gate_definition.cpp
    formats/qasm/lower_loop.cpp formats/qasm/lower_reference.cpp formats/qasm/lowering.cpp
    formats/qasm/names.cpp formats/qasm/operand.cpp formats/qasm/parse_declaration.cpp
    formats/qasm/parse_expression.cpp formats/qasm/parse_statement.cpp formats/qasm/parser.cpp
    formats/qasm/reader.cpp formats/qasm/storage.cpp
    formats/foreign.cpp formats/ionq.cpp formats/json_tree.cpp formats/qsim.cpp
    formats/cirq/channels.cpp formats/cirq/gates.cpp formats/cirq/reader.cpp formats/cirq/scope.cpp
    formats/cirq/survey.cpp formats/cirq/values.cpp
    formats/qasm_writer/expressions.cpp formats/qasm_writer/gates.cpp formats/qasm_writer/names.cpp
    formats/qasm_writer/program.cpp formats/qasm_writer/synthesis.cpp
    noise/aer.cpp noise/apply.cpp noise/calibration.cpp noise/load.cpp noise/matcher.cpp
    noise/mixture.cpp noise/model.cpp noise/native.cpp noise/prune.cpp noise/writer.cpp
  LINKS qstride_gates
  HEADER_ONLY_LINKS nlohmann_json::nlohmann_json)

# Its keywords have the same short names as the operators and the syntax.
set_source_files_properties(formats/qasm/names.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
