qstride_module(circuits
  SOURCES
    circuit.cpp families.cpp gate_op.cpp load.cpp python_random.cpp rules.cpp
    formats/json_builder.cpp formats/json_reader.cpp formats/json_writer.cpp formats/source.cpp
  LINKS qstride_gates
  HEADER_ONLY_LINKS nlohmann_json::nlohmann_json)
