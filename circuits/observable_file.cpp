#include "circuits/observable_file.h"

#include <string>

#include "circuits/formats/json_tree.h"
#include "circuits/formats/text_file.h"

namespace qstride {
namespace {

using formats::Json;

Observable read_observable(const Json& value) {
  Observable observable;
  if (value.is(Json::Type::kString)) {
    value.locate([&] { observable.add(value.string(), 1); });
  } else if (value.is(Json::Type::kObject)) {
    for (const Json& term : value.members()) {
      term.locate([&] { observable.add(term.key(), term.number()); });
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
