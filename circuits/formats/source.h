// A named text, and errors that point into it.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace qstride::formats {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

inline std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

// Lines and columns count from 1, and columns in characters.
struct Position {
  std::size_t line = 1;
  std::size_t column = 1;

  void advance(std::string_view passed);
  std::string in(std::string_view file) const;  // "file:line:column".
};

struct Source {
  std::string_view text;
  std::string_view name;

  // "name:line:column" for the byte at `offset`.
  std::string place(std::size_t offset) const;

  // Throws InputError("name:line:column: cause").
  [[noreturn]] void fail(std::size_t offset, std::string_view cause) const;
};

}  // namespace qstride::formats
