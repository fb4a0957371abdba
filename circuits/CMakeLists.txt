qstride_module(circuits
  SOURCES
    circuit.cpp circuit_classical.cpp circuit_flow.cpp families.cpp gate_op.cpp load.cpp
    outline.cpp python_random.cpp rules.cpp
    classical/classical.cpp classical/expression.cpp classical/expression_text.cpp
    classical/value.cpp
    formats/json_builder.cpp formats/json_op.cpp formats/json_reader.cpp formats/json_writer.cpp
    formats/source.cpp
  LINKS qstride_gates
  HEADER_ONLY_LINKS nlohmann_json::nlohmann_json)
