#include "circuits/formats/source.h"

#include <algorithm>
#include <sstream>

#include "gates/errors.h"

namespace qstride::formats {

std::string Source::place(std::size_t offset) const {
  const std::string_view before = text.substr(0, offset);
  const std::string_view line = before.substr(before.rfind('\n') + 1);  // npos + 1 is 0.
  const auto starts_character = [](unsigned char byte) { return (byte & 0xC0) != 0x80; };
  std::ostringstream message;
  message << name << ':' << std::ranges::count(before, '\n') + 1 << ':'
          << std::ranges::count_if(line, starts_character) + 1;
  return message.str();
}

void Source::fail(std::size_t offset, std::string_view cause) const {
  throw InputError(place(offset).append(": ").append(cause));
}

}  // namespace qstride::formats
