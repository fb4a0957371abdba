// OpenQASM 2 and 3, as described in docs/openqasm.md.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>

#include "circuits/circuit.h"

namespace qstride {

inline constexpr int kMaxQasmNesting = 1000;
inline constexpr int kMaxIncludeDepth = 32;
inline constexpr int kMaxIncludes = 1000;
inline constexpr int kMaxPowerQubits = 8;  // Of a gate under a fractional `pow`.

// Steps of expanding gates, loops, calls and registers, beyond one for each byte of the text.
inline constexpr std::uint64_t kMaxQasmSteps = 50'000'000;

struct QasmOptions {
  // Includes are read from this folder and below. Without one, only the standard includes exist.
  std::optional<std::filesystem::path> folder{};
  std::uint64_t max_steps = kMaxQasmSteps;
};

// Whether the text starts, after any comments, with a word, or has a version line near its start.
bool looks_like_qasm(std::string_view text);

// `name` stands for the text in error messages.
Circuit from_qasm(std::string_view text, std::string_view name, const QasmOptions& options = {});

}  // namespace qstride
