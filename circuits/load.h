// Reads a circuit from a file or from text.
#pragma once

#include <cstddef>
#include <filesystem>
#include <iosfwd>
#include <string_view>

#include "circuits/circuit.h"

namespace qstride {

inline constexpr std::size_t kMaxCircuitBytes = std::size_t{1} << 31;

// All throw InputError, whose message starts with the path or `name` and, where the fault has
// one, the line and column.
Circuit load(const std::filesystem::path& path);
Circuit load(std::istream& stream, std::string_view name);
Circuit parse(std::string_view text, std::string_view name);

// For text that has been read from `path`, beside which its includes lie.
Circuit parse_file(std::string_view text, const std::filesystem::path& path);

}  // namespace qstride
