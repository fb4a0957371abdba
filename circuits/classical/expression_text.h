// Expressions as the native format writes them: "2*theta + pi/4", "bits(0, 1) == 3 && n < 5".
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "circuits/classical/expression.h"

namespace qstride {

using VariableLookup = std::function<std::optional<Expression>(std::string_view name)>;

// A name that is no constant, and that `variables` does not know, is a parameter. Throws
// InputError.
Expression parse_expression(std::string_view text, const VariableLookup& variables = {});

// Reads back as the same expression.
std::string to_string(const Expression& expression);

// "float", "int[8]", "uint[1]", and back, where "bool", "int" and "uint" serve too.
std::string type_text(const Variable& variable);
Variable parse_variable(std::string name, std::string_view type);

}  // namespace qstride
