// Words for error messages: a user's text quoted back, counts, and the name that was probably
// meant.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace qstride {

std::string lower_case(std::string_view text);

// In double quotes, cut to a readable length, with bytes that are not printable ASCII as \xNN.
std::string quote(std::string_view text);

// "1 qubit", "2 qubits".
std::string count_of(std::size_t count, std::string_view noun);

// "a, b, c".
std::string join(std::span<const std::string_view> names);

// `unknown gate "hh"; did you mean "h"?`, or all the known names if none is near.
std::string unknown_name(std::string_view what, std::string_view name,
                         std::span<const std::string_view> known);

}  // namespace qstride
