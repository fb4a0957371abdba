qstride_module(circuits
  SOURCES circuit.cpp families.cpp gate_op.cpp gate_rules.cpp python_random.cpp
  LINKS qstride_gates
  HEADER_ONLY_LINKS nlohmann_json::nlohmann_json)
