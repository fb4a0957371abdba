// Feeds a scheduler the gates of a static circuit without the values of its parameters.
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "gates/rotations.h"
#include "simulator/variational/angles.h"
#include "simulator/wires.h"

namespace qstride::variational {

// A symbolic gate comes as its rotations, each with the symbol of its angle.
class SymbolicGates {
 public:
  // All three outlive it.
  SymbolicGates(const Circuit& circuit, const Wires& wires, const Angles& angles)
      : circuit_(circuit), wires_(wires), angles_(angles) {}

  bool operator()(Action& action);

 private:
  void describe_rotation(const RotationFactor& factor, Action& action);

  const Circuit& circuit_;
  const Wires& wires_;
  const Angles& angles_;
  std::size_t next_ = 0;
  const SymbolicGateOp* open_ = nullptr;
  std::span<const RotationFactor> rest_;  // Of that gate.
  std::string letters_;
};

}  // namespace qstride::variational
