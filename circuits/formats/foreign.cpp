#include "circuits/formats/foreign.h"

#include <algorithm>
#include <cstddef>

namespace qstride::formats {
namespace {

using Reader = Circuit (*)(const Source&);

// Drops white space, and then `mark` if it comes next.
bool skip(std::string_view& text, std::string_view mark = {}) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  if (!text.starts_with(mark)) return false;
  text.remove_prefix(mark.size());
  return true;
}

// Goes from key to key until one settles it. In a native file that is the first or nearly so.
Reader json_reader(std::string_view text) {
  std::ptrdiff_t depth = 0;
  while (!text.empty()) {
    const char c = text[0];
    text.remove_prefix(1);
    if (c == '{' || c == '[') ++depth;
    if (c == '}' || c == ']') --depth;
    if (c != '"') continue;
    std::size_t end = 0;
    while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
    const std::string_view key = text.substr(0, end);
    text.remove_prefix(std::min(end + 1, text.size()));
    if (!skip(text, ":")) continue;
    if (depth == 1 && (key == "ops" || key == "num_qubits")) return nullptr;
    if (key == "cirq_type") return from_cirq;
    std::string_view value = text;
    if (key == "circuit" && skip(value, "[") && (skip(value, "{") || skip(value, "]"))) {
      return from_ionq;
    }
  }
  return nullptr;
}

Reader reader_of(std::string_view text) {
  skip(text);
  if (text.starts_with('{') || text.starts_with('[')) return json_reader(text);
  while (skip(text, "#")) text.remove_prefix(std::min(text.find('\n'), text.size()));
  const bool has_gates = text.find_first_not_of("0123456789 \t\r\n") != std::string_view::npos;
  return has_gates && text[0] >= '0' && text[0] <= '9' ? from_qsim : nullptr;
}

}  // namespace

std::optional<Circuit> from_foreign(std::string_view text, std::string_view name) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  const Reader reader = reader_of(text);
  return reader != nullptr ? std::optional(reader({text, name})) : std::nullopt;
}

}  // namespace qstride::formats
