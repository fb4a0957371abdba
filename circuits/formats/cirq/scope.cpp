#include "circuits/formats/cirq/scope.h"

#include <utility>

#include "gates/spelling.h"

namespace qstride::formats::cirq {
namespace {

constexpr std::size_t kLongestKey = 10'000;

std::string path_of(const Json* parts) {
  std::string path;
  if (parts == nullptr) return path;
  for (const Json& part : parts->list()) path.append(part.string()).append(":");
  return path;
}

std::string key_text(const Json& key) {
  if (key.is(Json::Type::kString)) return key.string();
  return path_of(key.find("path")) + key["name"].string();
}

}  // namespace

Scope::Scope(const Scope& outer, const Json& op)
    : outer_(&outer),
      qubits_(qubit_map_of(op)),
      base_path_(outer.path_ + path_of(op.find("parent_path"))),
      path_(base_path_) {
  for (const Json& key : op["measurement_key_map"].members()) keys_[key.key()] = key.string();
  for (const Json& entry : op["param_resolver"]["param_dict"].list()) {
    const auto pair = entry.list(2);
    const Json& name = pair[0].is(Json::Type::kString) ? pair[0] : pair[0]["name"];
    values_[name.string()] = formula_of(pair[1], outer.symbols());
  }
}

Qubit Scope::qubit(const Json& value) const {
  Qubit qubit = qubit_of(value);
  for (const Scope* scope = this; scope != nullptr; scope = scope->outer_) {
    if (scope->qubits_.contains(qubit)) qubit = scope->qubits_.at(qubit);
  }
  return qubit;
}

const Expression* Scope::bound(const std::string& symbol) const {
  if (const auto found = values_.find(symbol); found != values_.end()) return &found->second;
  return outer_ != nullptr ? outer_->bound(symbol) : nullptr;
}

Symbols Scope::symbols() const {
  return [this](const std::string& name, const Json* index) {
    if (index != nullptr) index->fail("only a condition may index a symbol");
    const Expression* value = bound(name);
    return value != nullptr ? *value : Expression::parameter(name);
  };
}

// A map renames the last part of a key, and leaves its path.
std::string Scope::renamed(std::string key) const {
  const std::size_t name = key.rfind(':') + 1;
  if (const auto found = keys_.find(key.substr(name)); found != keys_.end()) {
    key = key.substr(0, name) + found->second;
  }
  if (path_.size() + key.size() > kLongestKey) {
    throw InputError("a measurement key is beyond the limit of " + count_of(kLongestKey, "byte"));
  }
  return outer_ != nullptr ? outer_->renamed(std::move(key)) : key;
}

std::string Scope::full_key(const Json& key) const { return path_ + renamed(key_text(key)); }

std::vector<int> Scope::bits(const std::string& key, std::int64_t index,
                             const Records& records) const {
  const std::string name = renamed(key);
  for (std::string path = path_;; path.erase(path.rfind(':') + 1)) {
    if (const auto found = records.find(path + name); found != records.end()) {
      const auto& all = found->second;
      if (index < -std::ssize(all) || index >= std::ssize(all)) break;
      const std::vector<int>& clbits = all[index < 0 ? index + std::ssize(all) : index];
      return {clbits.rbegin(), clbits.rend()};
    }
    if (path.empty()) break;
    path.pop_back();
  }
  throw InputError("a condition reads the key " + quote(name) + " before it is measured");
}

Expression Scope::condition(const Json& condition, const Records& records) const {
  using enum Operator;
  const std::string_view type = type_of(condition);
  if (type == "SympyCondition") {
    return formula_of(condition["expr"], [&](const std::string& name, const Json* digit) {
      if (const Expression* value = bound(name)) return *value;
      const std::vector<int> clbits = bits(name, -1, records);
      if (digit == nullptr) return Expression::bits(clbits);
      return Expression::bits({clbits.rbegin()[digit->integer(0, std::ssize(clbits) - 1)]});
    });
  }
  if (type != "KeyCondition" && type != "BitMaskKeyCondition") refuse_type(condition, "condition");
  const auto number = [&](const char* key, std::int64_t least, std::int64_t absent) {
    return condition.find(key) != nullptr ? condition[key].integer(least, kExact) : absent;
  };
  const auto clbits = bits(key_text(condition["key"]), number("index", -kExact, -1), records);
  if (type == "KeyCondition") {
    if (clbits.size() == 1) return Expression::bits(clbits);
    return Expression::apply(kNot, Expression::equals(clbits, {}));
  }
  const Expression masked =
      Expression::apply(kBitAnd, Expression::bits(clbits), Value(number("bitmask", 0, -1)));
  return Expression::apply(number("equal_target", 0, 0) != 0 ? kEqual : kNotEqual, masked,
                           Value(number("target_value", 0, 0)));
}

}  // namespace qstride::formats::cirq
