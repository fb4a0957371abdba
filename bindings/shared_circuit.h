// What a Python Circuit holds.
#pragma once

#include <memory>
#include <utility>

#include "circuits/circuit.h"

namespace qstride::python {

// A run keeps a snapshot, and an edit meanwhile goes to a copy, so that one thread may change a
// circuit while another runs it. Snapshots are taken and dropped under the GIL.
class SharedCircuit {
 public:
  using Snapshot = std::shared_ptr<const Circuit>;

  explicit SharedCircuit(Circuit circuit)
      : circuit_(std::make_shared<Circuit>(std::move(circuit))) {}

  Snapshot snapshot() const { return circuit_; }

  Circuit& edit() {
    if (circuit_.use_count() > 1) circuit_ = std::make_shared<Circuit>(*circuit_);
    return *circuit_;
  }

 private:
  std::shared_ptr<Circuit> circuit_;
};

}  // namespace qstride::python
