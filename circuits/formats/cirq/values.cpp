#include "circuits/formats/cirq/values.h"

#include <cmath>
#include <map>
#include <numbers>

#include "gates/spelling.h"

namespace qstride::formats::cirq {
namespace {

using enum Operator;

Expression operation_of(const Json& value, std::string_view type, const Symbols& symbols) {
  // clang-format off
  static const std::map<std::string_view, Operator> operators{
      {"Add", kAdd}, {"Mul", kMultiply}, {"And", kAnd}, {"Or", kOr}, {"Xor", kXor}, {"Not", kNot},
      {"Pow", kPower}, {"Equality", kEqual}, {"Unequality", kNotEqual},
      {"GreaterThan", kGreaterEqual}, {"StrictGreaterThan", kGreater},
      {"LessThan", kLessEqual}, {"StrictLessThan", kLess}};
  // clang-format on
  const auto found = operators.find(type);
  if (found == operators.end()) refuse_type(value, "formula");
  const Operator op = found->second;
  const bool joins = op == kAdd || op == kMultiply || op == kAnd || op == kOr || op == kXor;
  const Json& args = value["args"];
  std::vector<Expression> terms;
  for (const Json& arg :
       joins && !args.list().empty() ? args.list() : args.list(info_of(op).operands)) {
    const Expression term = formula_of(arg, symbols);
    terms.push_back(op == kXor ? Expression::apply(kNotEqual, term, Value(0)) : term);
  }
  return op == kNot ? Expression::apply(op, terms[0]) : Expression::join(op, terms);
}

}  // namespace

std::string_view type_of(const Json& value) {
  const Json* type = value.is(Json::Type::kObject) ? value.find("cirq_type") : nullptr;
  return type != nullptr ? type->string() : std::string_view();
}

void refuse_type(const Json& value, std::string_view role) {
  value.fail("Cirq's " + quote(value["cirq_type"].string()) + " is not supported as a " +
             std::string(role));
}

Complex complex_of(const Json& value) {
  if (!value.is(Json::Type::kObject)) return value.number();
  if (type_of(value) != "complex") refuse_type(value, "complex number");
  return {value["real"].number(), value["imag"].number()};
}

std::vector<Complex> matrix_of(const Json& rows) {
  std::vector<Complex> matrix;
  for (const Json& row : rows.list()) {
    for (const Json& entry : row.list(rows.list().size())) matrix.push_back(complex_of(entry));
  }
  return matrix;
}

Expression formula_of(const Json& value, const Symbols& symbols) {
  if (value.is(Json::Type::kString)) return symbols(value.string(), nullptr);
  if (!value.is(Json::Type::kObject)) return Value(value.number());
  std::string_view type = type_of(value);
  if (!type.starts_with("sympy.")) refuse_type(value, "real number");
  type.remove_prefix(type.find('.') + 1);
  if (type == "Symbol") return symbols(value["name"].string(), nullptr);
  if (type == "Integer") return Value(value["i"].integer(-kExact, kExact));
  if (type == "Float") return Value(value["approx"].number());
  if (type == "Rational") return Value(value["p"].number() / value["q"].number());
  if (type == "pi") return Value(std::numbers::pi);
  if (type == "E") return Value(std::numbers::e);
  if (type == "EulerGamma") return Value(std::numbers::egamma);
  if (type != "Indexed") return operation_of(value, type, symbols);
  const auto args = value["args"].list(2);
  return symbols(args[0]["args"].list(1)[0]["name"].string(), &args[1]["i"]);
}

std::string letters_of(const Json& dense) {
  std::string letters;
  if (dense.is(Json::Type::kList)) {
    for (const Json& pauli : dense.list()) letters += letter_of(pauli);
    return letters;
  }
  for (const Json& code : dense["pauli_mask"].list()) letters += "IXYZ"[code.integer(0, 3)];
  return letters;
}

char letter_of(const Json& pauli) {
  const std::string_view type = type_of(pauli);
  if (type != "_PauliX" && type != "_PauliY" && type != "_PauliZ") refuse_type(pauli, "Pauli");
  return type.back();
}

bool is_negative(const Json& pauli_string) {
  if (pauli_string.is(Json::Type::kList)) return false;
  const Json& coefficient = pauli_string["coefficient"];
  const Complex sign = complex_of(coefficient);
  if (std::abs(sign * sign - 1.0) > 1e-8) coefficient.fail("this coefficient must be 1 or -1");
  return sign.real() < 0;
}

}  // namespace qstride::formats::cirq
