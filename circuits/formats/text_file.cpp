#include "circuits/formats/text_file.h"

#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "circuits/load.h"

namespace qstride::formats {
namespace {

[[noreturn]] void refuse_unreadable(std::string_view name) {
  refuse_file(name, "cannot be read: " + std::generic_category().message(errno));
}

}  // namespace

void refuse_file(std::string_view name, std::string_view cause) {
  throw InputError(std::string(name).append(": ").append(cause));
}

void check_size(std::string_view name, std::uintmax_t bytes) {
  if (bytes <= kMaxCircuitBytes) return;
  refuse_file(name, "is larger than the limit of " + std::to_string(kMaxCircuitBytes >> 30) +
                        " GiB; split the circuit, and apply the parts to one state");
}

std::string read_text(std::istream& stream, std::string_view name, std::size_t expected_bytes) {
  std::string text;
  text.reserve(expected_bytes);
  std::array<char, 1 << 14> chunk;
  while (stream.read(chunk.data(), chunk.size()).gcount() > 0) {
    check_size(name, text.size() + stream.gcount());
    text.append(chunk.data(), stream.gcount());
  }
  if (stream.bad()) refuse_unreadable(name);
  return text;
}

std::string read_text(const std::filesystem::path& path) {
  const std::string name = path.string();
  std::ifstream file(path, std::ios::binary);
  if (!file) refuse_unreadable(name);
  const std::uintmax_t bytes = is_regular_file(path) ? file_size(path) : 0;
  check_size(name, bytes);
  return read_text(file, name, bytes);
}

}  // namespace qstride::formats
