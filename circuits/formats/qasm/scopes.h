// What the names of qubits and classical values stand for, block by block.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <utility>
#include <vector>

#include "circuits/formats/qasm/storage.h"
#include "circuits/formats/qasm/syntax.h"
#include "gates/spelling.h"

namespace qstride::qasm {

struct Entity {
  enum class Kind : std::uint8_t { kQubit, kRegister, kClassical, kArray };

  Kind kind = Kind::kClassical;
  std::vector<int> qubits{};
  Place place{};
  std::vector<Entity> elements{};

  bool is_quantum() const { return kind <= Kind::kRegister; }

  // How many things an index can choose from.
  std::size_t size() const {
    if (kind == Kind::kClassical) return place.type.kind <= Type::Kind::kInt ? place.type.width : 0;
    return kind == Kind::kArray ? elements.size() : qubits.size();
  }
};

struct Binding {
  Entity entity;
  Name* name;
  Binding* hidden;  // The name's earlier meaning.
  int scope;
};

// Scope 0 holds the built-in constants, and scope 1 the globals.
class Scopes {
 public:
  static constexpr int kGlobal = 1;

  struct Mark {
    std::size_t bindings;
    int first_visible;
  };

  bool is_global() const { return scope_ == kGlobal; }

  // The scope of a call hides all others but the global one.
  Mark open(bool is_call = false) {
    const Mark mark{bindings_.size(), first_visible_};
    ++scope_;
    if (is_call) first_visible_ = scope_;
    return mark;
  }

  void close(const Mark& mark) {
    for (; bindings_.size() > mark.bindings; bindings_.pop_back()) {
      bindings_.back().name->binding = bindings_.back().hidden;
    }
    first_visible_ = mark.first_visible;
    --scope_;
  }

  // Both throw InputError if this scope has the name already.
  void check_free(const Name& name) const {
    if (name.binding != nullptr && name.binding->scope == scope_) {
      throw InputError(quote(name.text) + " is already declared");
    }
  }

  void bind(Name& name, Entity entity) {
    check_free(name);
    name.binding = &bindings_.emplace_back(Binding{std::move(entity), &name, name.binding, scope_});
  }

  const Entity* find(const Name& name) const {
    const Binding* binding = name.binding;
    while (binding != nullptr && binding->scope > kGlobal && binding->scope < first_visible_) {
      binding = binding->hidden;
    }
    return binding != nullptr ? &binding->entity : nullptr;
  }

 private:
  std::deque<Binding> bindings_;
  int scope_ = 0;
  int first_visible_ = 0;
};

}  // namespace qstride::qasm
