#include "tests/support/files.h"

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <system_error>

namespace qstride::test {

std::string read_file(const std::filesystem::path& path) {
  std::string text(std::filesystem::file_size(path), '\0');
  std::ifstream(path, std::ios::binary).read(text.data(), std::ssize(text));
  return text;
}

std::filesystem::path source_path(const std::filesystem::path& relative) {
  return QSTRIDE_SOURCE_DIR / relative;
}

ScratchFolder::ScratchFolder() {
  std::string name = std::filesystem::temp_directory_path() / "qstride-XXXXXX";
  if (mkdtemp(name.data()) == nullptr)
    throw std::system_error(errno, std::generic_category(), name);
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace qstride::test
