#include "simulator/tensor/equation.h"

#include <bit>
#include <string_view>
#include <utility>

#include "gates/errors.h"

namespace qstride::tensor {
namespace {

// Takes a letter off the front of `text`, or returns 0 and leaves it.
int take_letter(std::string_view& text) {
  const auto first = static_cast<unsigned char>(text[0]);
  const std::size_t bytes = std::countl_one(first);
  if (bytes == 0) {
    if ((first | 0x20) < 'a' || (first | 0x20) > 'z') return 0;
    text.remove_prefix(1);
    return first;
  }
  if (bytes == 1 || bytes > 4 || bytes > text.size()) return 0;
  int code = first & (0x7f >> bytes);
  for (const char next : text.substr(1, bytes - 1)) {
    if ((next & 0xc0) != 0x80) return 0;
    code = code << 6 | (next & 0x3f);
  }
  if (code < 0x80) return 0;
  text.remove_prefix(bytes);
  return code;
}

}  // namespace

Equation::Equation(const char* text) : Equation(std::string(text)) {}

Equation::Equation(const std::string& text) : inputs(1), lettered(true) {
  for (std::string_view rest = text; !rest.empty();) {
    const auto take = [&](std::string_view token) {
      if (!rest.starts_with(token)) return false;
      rest.remove_prefix(token.size());
      return true;
    };
    Modes& modes = output ? *output : inputs.back();
    if (const int letter = take_letter(rest)) {
      modes.push_back(letter);
    } else if (take("...")) {
      modes.push_back(kEllipsis);
    } else if (!output && take(",")) {
      inputs.emplace_back();
    } else if (!output && take("->")) {
      output.emplace();
    } else if (!take(" ")) {
      const bool shown = rest[0] > ' ' && rest[0] < 0x7f;
      throw InputError("the equation has an unexpected " +
                       (shown ? std::string{'\'', rest[0], '\''} : "byte") + " at position " +
                       std::to_string(text.size() - rest.size()) +
                       "; write letters and \"...\" as in \"ab...,bc->ac...\"");
    }
  }
}

Equation::Equation(std::vector<Modes> input_modes, Modes output_modes)
    : inputs(std::move(input_modes)), output(std::move(output_modes)) {}

Equation::Equation(std::vector<Modes> input_modes) : inputs(std::move(input_modes)) {}

}  // namespace qstride::tensor
