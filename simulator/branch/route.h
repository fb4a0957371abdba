// A circuit as its shots go through it: the order of its ops, and the noise on the way.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "circuits/circuit.h"
#include "circuits/outline.h"
#include "simulator/branch/noise.h"
#include "simulator/branch/unravelling.h"
#include "simulator/wires.h"

namespace qstride::branch {

// Those of a measurement or a reset, else null.
const std::vector<int>* collapsed_qubits(const Op& op);

// Ops are named by their *position*. A noisy circuit is put in the order that needs each wire as
// late as it can, so that the states from which trajectories part are small. Only gates and
// channels change places, and never across another op that runs, so a jump's target stays right.
class Route {
 public:
  // A channel at which a shot may have an event.
  struct Site {
    std::size_t position = 0;
    Noise so_far;  // Of this one and all before it, each counted once.
    const Unravelling* unravelling = nullptr;
  };

  // The circuit outlives it.
  Route(const Circuit& circuit, Outline outline, bool has_initial_state = false);

  const Circuit& circuit() const { return circuit_; }
  const Outline& outline() const { return outline_; }
  const Wires& wires() const { return wires_; }

  std::size_t size() const { return circuit_.ops().size(); }
  std::size_t index(std::size_t position) const {
    return order_.empty() ? position : order_[position];
  }
  const Op& op(std::size_t position) const { return circuit_.ops()[index(position)]; }

  // Whether it is a measurement, a reset or a readout error that cannot wait for the end.
  bool splits(std::size_t position) const;

  const Unravelling& unravelling(const ChannelOp& op) const {
    return unravellings_.at(op.channel.get());
  }
  std::span<const Site> sites() const { return sites_; }
  Noise noise() const { return sites_.empty() ? Noise{} : sites_.back().so_far; }

 private:
  void postpone_wires();

  const Circuit& circuit_;
  Outline outline_;
  Wires wires_;
  std::vector<std::uint32_t> order_;  // Empty where it is the circuit's.
  std::unordered_map<const KrausChannel*, Unravelling> unravellings_;
  std::vector<Site> sites_;
};

}  // namespace qstride::branch
