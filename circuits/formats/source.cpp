#include "circuits/formats/source.h"

#include <algorithm>
#include <sstream>

#include "gates/errors.h"

namespace qstride::formats {

void Position::advance(std::string_view passed) {
  if (const std::size_t last = passed.rfind('\n'); last != std::string_view::npos) {
    line += std::ranges::count(passed, '\n');
    column = 1;
    passed.remove_prefix(last + 1);
  }
  column += std::ranges::count_if(passed, [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
}

std::string Position::in(std::string_view file) const {
  std::ostringstream message;
  message << file << ':' << line << ':' << column;
  return message.str();
}

std::string Source::place(std::size_t offset) const {
  Position position;
  position.advance(text.substr(0, offset));
  return position.in(name);
}

void Source::fail(std::size_t offset, std::string_view cause) const {
  throw InputError(place(offset).append(": ").append(cause));
}

}  // namespace qstride::formats
