// Where in their files a circuit's ops were written, for errors that show only when it runs.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace qstride {

struct Origins {
  struct Entry {
    std::uint32_t op;
    std::uint32_t file;
    std::uint32_t line;
    std::uint32_t column;
  };

  std::vector<std::string> files;
  std::vector<Entry> entries;  // By rising op. Plain gates and barriers cannot fail, and have none.
};

}  // namespace qstride
