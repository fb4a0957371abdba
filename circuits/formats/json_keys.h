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
  kRegisters,
  kVariables,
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
  kMatrices,
  kPaulis,
  kDuration,
  kUnit,
  kLabel,
  kSpan,
  kIf,
  kCondition,
  kVariable,
  kValue,
  kIfClbits,  // The first key of a condition.
  kEquals,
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
    {"parameters", 0, R"(an object such as {"theta": 0.3})"},
    {"registers", 1, R"(an object such as {"c": [0, 2]}, with each first bit and width)"},
    {"variables", 0, R"(an object such as {"n": "uint[8]"})"},
    {"ops", 1, R"(a list of objects such as {"gate": "h", "qubits": [0]})"},
    {"gate", 0, R"(a name such as "h")"},
    {"qubits", 1, "a list of whole numbers"},
    {"params", 1, "a list of numbers or expressions"},
    {"controls", 1, "a list of whole numbers"},
    {"control_values", 1, "a list of 0s and 1s"},
    {"clbits", 1, "a list of whole numbers"},
    {"pauli", 0, R"(a string such as "XZ")"},
    {"matrix", 2, "a list of rows, whose entries are numbers or pairs [re, im]"},
    {"entries", 1, "a list of numbers or pairs [re, im]"},
    {"matrices", 3, "a list of matrices, each a list of rows"},
    {"paulis", 1, R"(a list of strings such as "XZ")"},
    {"duration", 0, "a number"},
    {"unit", 0, R"(one of "dt", "s", "ms", "us", "ns" and "ps")"},
    {"label", 0, "a name"},
    {"span", 0, "a whole number from 0 up"},
    {"if", 0, R"(an object such as {"clbits": [0], "equals": 1}, or an expression)"},
    {"condition", 0, R"(an object such as {"clbits": [0], "equals": 1}, or an expression)"},
    {"variable", 0, "the name of a variable"},
    {"value", 0, "a number or an expression"},
    {"clbits", 1, "a list of whole numbers"},
    {"equals", 0, R"(a whole number from 0 up, or a string of bits such as "01")"},
});

inline constexpr auto kCircuitKeys = std::span(kJsonKeys).first<static_cast<int>(Field::kGate)>();
inline constexpr auto kConditionKeys = std::span(kJsonKeys).last<2>();
inline constexpr auto kOpKeys =
    std::span(kJsonKeys).first<static_cast<int>(Field::kIfClbits)>().subspan<kCircuitKeys.size()>();

constexpr const JsonKey& key_of(Field field) { return kJsonKeys[static_cast<int>(field)]; }

}  // namespace qstride::formats
