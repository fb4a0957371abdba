#include "circuits/observable_file.h"

#include <complex>
#include <limits>
#include <string>

#include "circuits/formats/json_tree.h"
#include "circuits/formats/text_file.h"
#include "gates/spelling.h"

namespace qstride {
namespace {

using formats::Json;

void add_hermitian(const Json& value, Observable& observable) {
  for (const Json& member : value.members()) {
    if (member.key() == "matrix" || member.key() == "qubits" || member.key() == "weight") continue;
    member.fail(R"(a matrix has the keys "matrix", "qubits" and "weight", not )" +
                quote(member.key()) + R"(; in a sum, list it under "matrices")");
  }
  std::vector<int> qubits;
  for (const Json& qubit : value["qubits"].list()) {
    qubits.push_back(static_cast<int>(qubit.integer(0, std::numeric_limits<int>::max())));
  }
  std::vector<std::complex<double>> matrix;
  const auto rows = value["matrix"].list();
  for (const Json& row : rows) {
    for (const Json& entry : row.list(rows.size())) {
      if (entry.is(Json::Type::kList)) {
        matrix.emplace_back(entry.list(2)[0].number(), entry.list(2)[1].number());
      } else {
        matrix.emplace_back(entry.number());
      }
    }
  }
  value.locate([&] { observable.add(matrix, qubits, value.number_or("weight", 1)); });
}

Observable read_observable(const Json& value) {
  Observable observable;
  if (value.is(Json::Type::kString)) {
    value.locate([&] { observable.add(value.string(), 1); });
  } else if (value.is(Json::Type::kObject) && value.find("matrix") != nullptr) {
    add_hermitian(value, observable);
  } else if (value.is(Json::Type::kObject)) {
    for (const Json& term : value.members()) {
      if (term.key() == "matrices") {
        for (const Json& matrix : term.list()) add_hermitian(matrix, observable);
      } else {
        term.locate([&] { observable.add(term.key(), term.number()); });
      }
    }
  } else {
    value.fail(R"(an observable is a Pauli string, "X0 Z3", or a weighted sum, {"X0 Z3": 0.5})");
  }
  return observable;
}

}  // namespace

std::vector<Observable> load_observables(const std::filesystem::path& path) {
  const std::string text = formats::read_text(path);
  const std::string name = path.string();
  const formats::Source source{formats::without_byte_order_mark(text), name};
  const Json root = Json::parse(source);
  if (!root.is(Json::Type::kList)) return {read_observable(root)};
  std::vector<Observable> observables;
  for (const Json& value : root.list()) observables.push_back(read_observable(value));
  return observables;
}

}  // namespace qstride
