// Expressions in OpenQASM 3, whose division and casts differ from the native format's.
#pragma once

#include <string>

#include "circuits/formats/qasm_writer/names.h"

namespace qstride::formats {

// An integer or a real, as the expression is.
std::string qasm_number(const Expression& expression, const QasmNames& names);
std::string qasm_real(const Expression& expression, const QasmNames& names);

// A test of a bit or a register takes the plain form that Qiskit's importer asks for.
std::string qasm_truth(const Expression& expression, const QasmNames& names);

}  // namespace qstride::formats
