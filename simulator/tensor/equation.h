// The names of the modes of an operation's operands, as in Einstein's notation.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace qstride::tensor {

// A name for each mode of a tensor: any number from 0 up.
using Modes = std::vector<int>;

// Among Modes, as "..." among letters: all the modes that are not named. They are matched between
// operands from the right.
inline constexpr int kEllipsis = -1;

struct Equation {
  // As in "abc,cd->dba". A mode is an ASCII letter, or any character beyond ASCII in UTF-8.
  Equation(const char* text);
  Equation(const std::string& text);
  Equation(std::vector<Modes> input_modes, Modes output_modes);
  explicit Equation(std::vector<Modes> input_modes);

  std::vector<Modes> inputs;
  // Without one, the output has "...", then the modes that are not summed, in ascending order. A
  // contraction then sums the modes that are named more than once.
  std::optional<Modes> output;
  bool lettered = false;  // Whether the numbers are code points.
};

}  // namespace qstride::tensor
