// A named text, and errors that point into it.
#pragma once

#include <cstddef>
#include <string_view>

namespace qstride::formats {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

struct Source {
  std::string_view text;
  std::string_view name;

  // Throws InputError("name:line:column: cause") for the byte at `offset`. Lines and columns count
  // from 1, and columns in characters.
  [[noreturn]] void fail(std::size_t offset, std::string_view cause) const;
};

}  // namespace qstride::formats
