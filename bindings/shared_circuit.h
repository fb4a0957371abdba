// What a Python Circuit or NoiseModel holds.
#pragma once

#include <memory>
#include <utility>

#include "circuits/circuit.h"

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

using SharedCircuit = Shared<Circuit>;

}  // namespace qstride::python
