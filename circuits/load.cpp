#include "circuits/load.h"

#include <array>
#include <cerrno>
#include <cstdint>
#include <fstream>
#include <string>
#include <system_error>

#include "circuits/formats/json.h"

namespace qstride {
namespace {

[[noreturn]] void refuse(std::string_view name, std::string_view cause) {
  throw InputError(std::string(name).append(": ").append(cause));
}

[[noreturn]] void refuse_unreadable(std::string_view name) {
  refuse(name, "cannot be read: " + std::generic_category().message(errno));
}

void check_size(std::string_view name, std::uintmax_t bytes) {
  if (bytes <= kMaxCircuitBytes) return;
  refuse(name, "is larger than the limit of " + std::to_string(kMaxCircuitBytes >> 30) +
                   " GiB; split the circuit, and apply the parts to one state");
}

std::string read_all(std::istream& stream, std::string_view name, std::size_t expected_bytes) {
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

}  // namespace

Circuit load(const std::filesystem::path& path) {
  const std::string name = path.string();
  std::ifstream file(path, std::ios::binary);
  if (!file) refuse_unreadable(name);
  const std::uintmax_t bytes = is_regular_file(path) ? file_size(path) : 0;
  check_size(name, bytes);
  return parse(read_all(file, name, bytes), name);
}

Circuit load(std::istream& stream, std::string_view name) {
  return parse(read_all(stream, name, 0), name);
}

Circuit parse(std::string_view text, std::string_view name) {
  check_size(name, text.size());
  if (text.find_first_not_of(" \t\r\n") == std::string_view::npos) {
    refuse(name, R"(is empty; a circuit is a JSON object with "num_qubits" and "ops")");
  }
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    refuse(name, "is UTF-16 or UTF-32 text; save it as UTF-8");
  }
  return from_json(text, name);
}

}  // namespace qstride
