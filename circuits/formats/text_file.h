// Reads the bytes of a circuit, up to the limit on its size.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <string>
#include <string_view>

namespace qstride::formats {

// All throw InputError, whose message starts with the path or `name`.
std::string read_text(const std::filesystem::path& path);
std::string read_text(std::istream& stream, std::string_view name, std::size_t expected_bytes = 0);
void check_size(std::string_view name, std::uintmax_t bytes);
[[noreturn]] void refuse_file(std::string_view name, std::string_view cause);

}  // namespace qstride::formats
