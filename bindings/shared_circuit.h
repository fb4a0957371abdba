// What a Python Circuit or NoiseModel holds.
#pragma once

#include <memory>
#include <utility>

#include "circuits/circuit.h"
#include "simulator/variational/ansatz.h"

namespace qstride::python {

// A run keeps a snapshot, and an edit meanwhile goes to a copy, so that one thread may change a
// circuit while another runs it. Snapshots are taken and dropped under the GIL.
template <class Value>
class Shared {
 public:
  using Snapshot = std::shared_ptr<const Value>;

  explicit Shared(Value value) : value_(std::make_shared<Value>(std::move(value))) {}

  Snapshot snapshot() const { return value_; }

  Value& edit() {
    if (value_.use_count() > 1) value_ = std::make_shared<Value>(*value_);
    return *value_;
  }

 private:
  std::shared_ptr<Value> value_;
};

class SharedCircuit : private Shared<Circuit> {
 public:
  using Shared::Shared;
  using Shared::Snapshot;
  using Shared::snapshot;

  // It keeps the circuit's plans until the next edit.
  std::shared_ptr<const Ansatz> ansatz() const {
    if (!ansatz_) ansatz_ = std::make_shared<const Ansatz>(snapshot());
    return ansatz_;
  }

  Circuit& edit() {
    ansatz_.reset();
    return Shared::edit();
  }

 private:
  mutable std::shared_ptr<const Ansatz> ansatz_;
};

}  // namespace qstride::python
