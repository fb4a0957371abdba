// Feeds nlohmann/json's tokens to a JsonBuilder, and gives each error its line and column.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "circuits/formats/json.h"
#include "circuits/formats/json_builder.h"
#include "circuits/formats/source.h"

namespace qstride::formats {
namespace {

// The parser tells its handler no positions, so its iterator keeps the position in the handler.
struct Cursor {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = char;

  char operator*() const { return **position; }
  Cursor& operator++() {
    ++*position;
    return *this;
  }
  bool operator==(const Cursor& other) const { return *position == *other.position; }

  const char** position;
};

// How text that is not JSON often starts, and what to tell its author.
constexpr auto kSlips = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"NaN", "found NaN, but every number must be finite"},
    {"Infinity", "found Infinity, but every number must be finite"},
    {"-Infinity", "found -Infinity, but every number must be finite"},
    {"/", "broken JSON: comments are not allowed; remove this one"},
    {"#", "broken JSON: comments are not allowed; remove this one"},
    {"'", "broken JSON: a string needs double quotes"},
    {"```", "broken JSON: remove the Markdown fence"},
});

// The parser's own message, without its place and its raw echo of the input, which may be huge.
std::string cause_of(std::string_view message) {
  const std::size_t dash = message.find(" - ");
  if (dash == std::string_view::npos) return "a number is too large";
  message.remove_prefix(dash + 3);
  return std::string(message.substr(0, message.find("; last read")));
}

class Handler {
 public:
  Handler(const Source& source, JsonBuilder& builder) : source_(source), builder_(builder) {}

  void read() {
    const char* end = source_.text.data() + source_.text.size();
    nlohmann::json::sax_parse(Cursor{&next_}, Cursor{&end}, this);
    // The parser takes a zero byte for the end of the text.
    if (next_[-1] == 0) source_.fail(offset(next_) - 1, "broken JSON: a zero byte follows it");
  }

  bool null() { return token(&JsonBuilder::null); }
  bool boolean(bool value) { return token(&JsonBuilder::boolean, value); }
  bool number_integer(std::int64_t value) { return integer(value); }
  bool number_unsigned(std::uint64_t value) { return integer(value); }
  bool number_float(double value, const std::string& text) { return number(value, text); }
  bool string(const std::string& value) { return token(&JsonBuilder::string, value); }
  static bool binary(const nlohmann::json::binary_t& /*value*/) { return false; }  // Not in text.
  bool key(const std::string& name) { return token(&JsonBuilder::key, name); }
  bool start_array(std::size_t /*size*/) { return token(&JsonBuilder::open_list); }
  bool end_array() { return token(&JsonBuilder::close_list); }

  bool start_object(std::size_t /*size*/) {
    objects_.push_back(after_token_);
    return token(&JsonBuilder::open_object);
  }

  // What is wrong with an object as a whole is reported at its start.
  bool end_object() {
    after_token_ = objects_.back();
    objects_.pop_back();
    return token(&JsonBuilder::close_object);
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const std::exception& error) const {
    const std::size_t start = token_start(after_token_);
    const std::string_view rest = source_.text.substr(start);
    for (const auto& [word, cause] : kSlips) {
      if (rest.starts_with(word)) source_.fail(start, builder_.place().append(cause));
    }
    const std::size_t last = source_.text.substr(0, start).find_last_not_of(" \t\r\n");
    if (rest.find_first_of("]}") == 0 && last < start && source_.text[last] == ',') {
      source_.fail(last, builder_.place() + "broken JSON: remove this trailing comma");
    }
    source_.fail(position - 1, builder_.place() + "broken JSON: " + cause_of(error.what()));
  }

 private:
  template <class Method, class... Values>
  bool token(Method method, const Values&... values) {
    try {
      (builder_.*method)(values...);
    } catch (const InputError& error) {
      source_.fail(token_start(after_token_), error.what());
    }
    after_token_ = next_;
    return true;
  }

  template <class Integer>
  bool integer(Integer value) {
    return number(static_cast<double>(value), builder_.wants_digits() ? std::to_string(value) : "");
  }

  bool number(double value, std::string_view text) {
    if (builder_.wants_digits()) {
      token(&JsonBuilder::digits, text);
    } else {
      token(&JsonBuilder::number, value);
    }
    --after_token_;  // The parser has read one byte more, to see the number end.
    return true;
  }

  std::size_t offset(const char* position) const { return position - source_.text.data(); }

  std::size_t token_start(const char* after_previous) const {
    return std::min(source_.text.find_first_not_of(" \t\r\n,:", offset(after_previous)),
                    source_.text.size());
  }

  Source source_;
  JsonBuilder& builder_;
  const char* next_ = source_.text.data();  // The first byte that the parser has not read.
  const char* after_token_ = next_;         // The end of the latest token that was accepted.
  std::vector<const char*> objects_;        // after_token_ at the start of each open object.
};

}  // namespace
}  // namespace qstride::formats

namespace qstride {

Circuit from_json(std::string_view text, std::string_view name) {
  text = formats::without_byte_order_mark(text);
  constexpr std::string_view kShortestOp = R"({"gate":"barrier"},)";
  const std::size_t most_ops =
      std::min<std::size_t>(std::ranges::count(text, '{'), text.size() / kShortestOp.size());
  formats::Header header;
  std::optional<Circuit> circuit;
  while (!circuit) {  // At most twice, since the second reading starts with the header.
    formats::JsonBuilder builder(std::move(header), most_ops);
    formats::Handler({text, name}, builder).read();
    header = builder.take_header();
    circuit = builder.take_circuit();
  }
  return std::move(*circuit);
}

}  // namespace qstride
