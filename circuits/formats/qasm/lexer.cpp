#include "circuits/formats/qasm/lexer.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <string>
#include <utility>

#include "gates/spelling.h"

namespace qstride::qasm {
namespace {

using TokenKind = Token::Kind;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool ends_line(char c) { return c == '\n' || c == '\r'; }

// Text copied from a web page or a paper has these in place of spaces.
bool is_no_break_space(const char* at, const char* end) {
  return *at == '\xC2' && end - at > 1 && at[1] == '\xA0';
}

std::string without_underscores(std::string_view digits) {
  std::string plain(digits);
  std::erase(plain, '_');
  return plain;
}

}  // namespace

bool starts_name(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z') || c == '_' || byte >= 0x80;
}

const char* skip_blanks(const char* next, const char* end) {
  while (next != end) {
    if (*next == ' ' || (*next >= '\t' && *next <= '\r')) {
      ++next;
    } else if (*next == '/') {
      const std::string_view rest(next, end);
      const std::size_t close = rest.starts_with("/*") ? rest.find("*/", 2) : rest.npos;
      if (close == rest.npos && !rest.starts_with("//")) break;
      next = close != rest.npos ? next + close + 2 : std::find_if(next, end, ends_line);
    } else if (is_no_break_space(next, end)) {
      next += 2;
    } else {
      break;
    }
  }
  return next;
}

void Lexer::read(Token& token) {
  previous_end_ = next_;
  const char* start = next_ = skip_blanks(next_, end_);
  const char c = peek();
  token.symbol = 0;
  token.word = Word::kNone;
  if (starts_name(c)) {
    token.kind = TokenKind::kName;
    token.text = read_word();
    token.name = &names_[token.text];
    token.word = token.name->word;
  } else if (is_digit(c) || (c == '.' && is_digit(peek(1)))) {
    read_number(token);
  } else if (c == '"' || c == '\'') {
    read_string(token);
  } else if (c == '$' && is_digit(peek(1))) {
    ++next_;
    read_word();
    token.text = since(start + 1);
    read_integer(token, 10);
    if (token.kind != TokenKind::kNumber) token.value = ~std::uint64_t{0};
    token.kind = TokenKind::kPhysical;
    token.text = since(start);
  } else if (next_ == end_) {
    token.kind = TokenKind::kEnd;
    token.text = since(start);
  } else {
    read_symbol(token);
  }
}

std::optional<int> Lexer::read_plain_index() {
  int index = 0;
  int length = 0;
  for (; length < 9 && is_digit(peek(length)); ++length) index = 10 * index + (peek(length) - '0');
  if (length == 0 || peek(length) != ']') return std::nullopt;
  next_ += length + 1;
  return index;
}

std::string_view Lexer::read_rest_of_line() {
  const char* start = next_;
  next_ = std::find_if(next_, end_, ends_line);
  return since(start);
}

std::string_view Lexer::read_word() {
  const char* start = next_;
  while ((starts_name(peek()) || is_digit(peek())) && !is_no_break_space(next_, end_)) ++next_;
  return since(start);
}

void Lexer::skip_digits() {
  while (is_digit(peek()) || (peek() == '_' && is_digit(peek(1)))) ++next_;
}

void Lexer::read_number(Token& token) {
  const char* start = next_;
  const char prefix = peek() == '0' ? static_cast<char>(peek(1) | 0x20) : '\0';
  if (prefix == 'x' || prefix == 'o' || prefix == 'b') {
    token.text = read_word().substr(2);
    return read_integer(token, prefix == 'x' ? 16 : prefix == 'o' ? 8 : 2);
  }
  skip_digits();
  const char* integer_end = next_;
  if (peek() == '.') {
    ++next_;
    skip_digits();
  }
  const int sign = peek(1) == '+' || peek(1) == '-' ? 1 : 0;
  if ((peek() | 0x20) == 'e' && is_digit(peek(1 + sign))) {
    next_ += 1 + sign;
    skip_digits();
  }
  token.text = since(start);
  if (next_ == integer_end) {
    read_integer(token, 10);
  } else {
    double real = 0;
    auto result = std::from_chars(start, next_, real);
    if (result.ptr != next_) {
      const std::string plain = without_underscores(token.text);
      result = std::from_chars(plain.data(), plain.data() + plain.size(), real);
    }
    if (result.ec != std::errc{}) throw Fault(start, quote(token.text) + " is out of range");
    token.kind = TokenKind::kNumber;
    token.value = real;
  }
  read_unit(token);
}

void Lexer::read_integer(Token& token, int base) {
  std::string_view digits = token.text;
  std::string plain;
  if (std::ranges::count(digits, '_') > 0) digits = plain = without_underscores(digits);
  const char* end = digits.data() + digits.size();
  std::uint64_t word = 0;
  const auto result = std::from_chars(digits.data(), end, word, base);
  if (digits.empty() || result.ptr != end) {
    throw Fault(token.text.data(),
                quote(token.text) + " is not a number in base " + std::to_string(base));
  }
  token.kind = result.ec == std::errc{} ? TokenKind::kNumber : TokenKind::kWideNumber;
  token.value = token.kind == TokenKind::kNumber ? word : base;
}

void Lexer::read_unit(Token& token) {
  using Unit = std::pair<std::string_view, double>;
  static constexpr auto kUnits = std::to_array<Unit>(
      {{"dt", 1}, {"ns", 1}, {"us", 1e3}, {"µs", 1e3}, {"μs", 1e3}, {"ms", 1e6}, {"s", 1e9}});
  const char* number_end = next_;
  while (peek() == ' ' || peek() == '\t') ++next_;
  const std::string_view unit = read_word();
  if (unit == "im") throw Fault(token.text.data(), "complex numbers are not supported");
  const auto* row = unit.empty() ? kUnits.end() : std::ranges::find(kUnits, unit, &Unit::first);
  if (row == kUnits.end()) {
    next_ = number_end;
    return;
  }
  token.value =
      token.kind == TokenKind::kNumber ? Value(token.value.real() * row->second) : Value();
  token.kind = TokenKind::kDuration;
  token.text = since(token.text.data());
}

void Lexer::read_string(Token& token) {
  const char* start = next_;
  next_ = std::find_if(start + 1, end_, [&](char c) { return c == *start || ends_line(c); });
  if (peek() != *start) throw Fault(start, "this string has no closing quote");
  ++next_;
  token.kind = TokenKind::kString;
  token.text = since(start);
}

void Lexer::read_symbol(Token& token) {
  const char* start = next_;
  const char c = *next_++;
  if (c != ';' && c != ',' && c != '[' && c != '(' && c != ')') {
    const auto is_one_of = [&](std::string_view set) { return set.find(c) != set.npos; };
    if (c == '/' && peek() == '*') throw Fault(start, "this comment has no closing */");
    if ((peek() == c && is_one_of("*<>&|+")) || (c == '-' && peek() == '>')) ++next_;
    if (peek() == '=' && is_one_of("+-*/%&|^<>=!")) ++next_;
  }
  token.kind = TokenKind::kSymbol;
  token.text = since(start);
  if (token.text.size() == 1) token.symbol = c;
}

}  // namespace qstride::qasm
