// Files for tests to read and write.
#pragma once

#include <filesystem>
#include <string>

namespace qstride::test {

std::string read_file(const std::filesystem::path& path);

// From a path relative to the repository's root.
std::filesystem::path source_path(const std::filesystem::path& relative);

// A new, empty folder that is removed with this object.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace qstride::test
