// Gives each spelling one Name, so that nothing after the lexer compares or hashes text.
#pragma once

#include <array>
#include <string_view>
#include <unordered_map>

#include "circuits/formats/qasm/syntax.h"

namespace qstride::qasm {

class Names {
 public:
  Names();

  // The text must outlive this object, and must not be empty.
  Name& operator[](std::string_view text) {
    const std::size_t slot = text.front() * 31U + text.back() * 7U + text.size();
    Name*& recent = recent_[slot % recent_.size()];
    if (recent == nullptr || !same(recent->text, text)) recent = &find(text);
    return *recent;
  }

 private:
  // Names are a few bytes long, for which a call of memcmp costs more than the loop.
  static bool same(std::string_view a, std::string_view b) {
    if (a.size() != b.size()) return false;
    for (std::size_t i = 0; i < a.size(); ++i) {
      if (a[i] != b[i]) return false;
    }
    return true;
  }

  Name& find(std::string_view text);

  std::unordered_map<std::string_view, Name> all_;
  std::array<Name*, 512> recent_{};
};

}  // namespace qstride::qasm
