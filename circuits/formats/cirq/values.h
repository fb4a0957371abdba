// The numbers, matrices and formulas in Cirq's JSON.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "circuits/formats/json_tree.h"

namespace qstride::formats::cirq {

// The largest integer that a JSON number is sure to keep.
inline constexpr std::int64_t kExact = (std::int64_t{1} << 53) - 1;

// Its "cirq_type", or nothing for a value that has none.
std::string_view type_of(const Json& value);

[[noreturn]] void refuse_type(const Json& value, std::string_view role);

Complex complex_of(const Json& value);

// Row by row. Cirq's first qubit is the most significant, so it acts on the reversed qubits.
std::vector<Complex> matrix_of(const Json& rows);

// Gives the meaning of a symbol, or, unless `index` is null, of one of its digits.
using Symbols = std::function<Expression(const std::string& name, const Json* index)>;

// A number, a symbol's name or a SymPy tree.
Expression formula_of(const Json& value, const Symbols& symbols);

// A letter of IXYZ for each qubit of a DensePauliString or, in older files, a list of Paulis.
std::string letters_of(const Json& dense);

// That of _PauliX, _PauliY or _PauliZ.
char letter_of(const Json& pauli);

// That of a Pauli string, which must be 1 or -1.
bool is_negative(const Json& pauli_string);

}  // namespace qstride::formats::cirq
