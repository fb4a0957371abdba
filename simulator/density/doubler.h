// Turns ops into actions on a density matrix, which is a state of twice the wires. A gate acts on
// the kets and, conjugated, on the bras; a channel is its superoperator on both.
#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "circuits/circuit.h"
#include "circuits/classical/classical.h"
#include "simulator/density/superoperator.h"
#include "simulator/wires.h"

namespace qstride::density {

// Multiplies the whole state.
Action scaling(double factor);

class Doubler {
 public:
  // Both outlive it. Throws InputError if a parameter has no value.
  Doubler(const Circuit& circuit, const Wires& wires)
      : circuit_(circuit), wires_(wires), values_(circuit.parameter_values({})) {}

  const Parameters& values() const { return values_; }

  // Queues the op at `index` if it is a gate or a channel. Returns the index to go on at, past any
  // further channels that went with it.
  std::size_t add(std::size_t index, const Classical& classical);

  // These do nothing to an idle qubit.
  void add_reset(int qubit);
  void add_unread_measurement(int qubit);

  // Keeps the part in which a qubit that has a wire has this value, and multiplies it.
  Action projection(int qubit, bool value, double factor) const;

  // Takes the first action out of the queue, if there is one.
  bool next(Action& action);

 private:
  struct Known {
    Superoperator superoperator;
    bool keeps_parities = false;  // Whether it never changes ket ^ bra of a qubit.
  };

  void add_gate(Action action);
  std::size_t add_channels(std::size_t index);
  const Known& known(const KrausChannel& channel);
  Known remember(Superoperator superoperator);
  Action on_both(std::span<const int> qubits, std::vector<Complex> matrix) const;

  const Circuit& circuit_;
  const Wires& wires_;
  const Parameters values_;
  std::deque<Action> queue_;
  std::map<const KrausChannel*, Known> channels_;
  std::map<std::tuple<const Known*, const Known*, std::vector<int>>, Known> products_;
  std::size_t numbers_ = 0;  // In both.
};

}  // namespace qstride::density
