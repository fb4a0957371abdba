// The keys of the native format.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

namespace qstride::formats {

// The order is that of kJsonKeys.
enum class Field : std::uint8_t {
  kSchema,
  kVersion,
  kNumQubits,
  kNumClbits,
  kParameters,
  kOps,
  kGate,  // The first key of an op.
  kQubits,
  kParams,
  kControls,
  kControlValues,
  kClbits,
  kPauli,
  kMatrix,
  kEntries,
};

struct JsonKey {
  std::string_view name;
  int depth;  // How many lists lie around each single value.
  std::string_view expects;
};

inline constexpr auto kJsonKeys = std::to_array<JsonKey>({
    {"$schema", 0, "a string"},
    {"version", 0, "a whole number"},
    {"num_qubits", 0, "a whole number"},
    {"num_clbits", 0, "a whole number"},
    {"parameters", 0, "an object"},
    {"ops", 1, R"(a list of objects such as {"gate": "h", "qubits": [0]})"},
    {"gate", 0, R"(a name such as "h")"},
    {"qubits", 1, "a list of whole numbers"},
    {"params", 1, "a list of numbers"},
    {"controls", 1, "a list of whole numbers"},
    {"control_values", 1, "a list of 0s and 1s"},
    {"clbits", 1, "a list of whole numbers"},
    {"pauli", 0, R"(a string such as "XZ")"},
    {"matrix", 2, "a list of rows, whose entries are numbers or pairs [re, im]"},
    {"entries", 1, "a list of numbers or pairs [re, im]"},
});

inline constexpr auto kCircuitKeys = std::span(kJsonKeys).first<static_cast<int>(Field::kGate)>();
inline constexpr auto kOpKeys = std::span(kJsonKeys).subspan<kCircuitKeys.size()>();

constexpr const JsonKey& key_of(Field field) { return kJsonKeys[static_cast<int>(field)]; }

}  // namespace qstride::formats
