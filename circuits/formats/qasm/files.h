// The texts of a program: its own, and those that it includes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "circuits/formats/qasm/syntax.h"

namespace qstride::qasm {

struct File {
  std::string name;
  std::optional<std::filesystem::path> folder;  // Where its includes start from.
  std::string_view text{};                      // Without a byte-order mark.
  std::string storage{};                        // Of an include's text.
  int depth = 0;
};

// An op, and the first byte of the statement that made it.
struct OpSource {
  std::uint32_t op;
  const char* at;
};

class Files {
 public:
  Files(std::string_view text, std::string_view name, const QasmOptions& options);

  const File& main() const { return files_.front(); }

  // Throws Fault for a file that cannot be read, or that lies outside the main file's folder.
  const File& include(const Node& statement, const File& from);

  // "name:line:column", for a byte of any of the texts.
  std::string place(const char* at) const;

  // Takes ops in rising order, and passes over each text once.
  Origins origins(const std::vector<OpSource>& sources) const;

 private:
  std::filesystem::path resolve(const Node& statement, const File& from) const;

  std::deque<File> files_;
  std::size_t bytes_;
};

}  // namespace qstride::qasm
