// Cuts OpenQASM text into tokens.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "circuits/formats/qasm/names.h"

namespace qstride::qasm {

struct Token {
  enum class Kind : std::uint8_t {
    kEnd,
    kName,
    kNumber,
    kWideNumber,  // `value` is the base, and the text has no prefix.
    kDuration,    // The text has its unit, and `value` is in ns unless that is dt.
    kString,      // The text has its quotes.
    kPhysical,
    kSymbol,
  };

  Kind kind = Kind::kEnd;
  char symbol = 0;  // Of a symbol that is one character long, and otherwise 0.
  Word word = Word::kNone;
  std::string_view text;
  Name* name = nullptr;
  Value value;
};

// The first byte that is neither white space nor in a comment. Stops at a comment without an end.
const char* skip_blanks(const char* next, const char* end);

bool starts_name(char c);

// Every call may throw Fault.
class Lexer {
 public:
  Lexer(std::string_view text, Names& names)
      : next_(text.data()), end_(next_ + text.size()), names_(names) {}

  void read(Token& token);

  // Reads `12]` if just that comes next.
  std::optional<int> read_plain_index();

  std::string_view read_rest_of_line();

  // The end of the token before the latest.
  const char* previous_end() const { return previous_end_; }

 private:
  char peek(int ahead = 0) const { return end_ - next_ > ahead ? next_[ahead] : '\0'; }
  std::string_view since(const char* start) const { return {start, next_}; }
  std::string_view read_word();
  void skip_digits();
  void read_number(Token& token);
  void read_integer(Token& token, int base);
  void read_unit(Token& token);
  void read_string(Token& token);
  void read_symbol(Token& token);

  const char* next_;
  const char* end_;
  const char* previous_end_ = next_;
  Names& names_;
};

}  // namespace qstride::qasm
